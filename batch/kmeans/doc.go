// Package kmeans clusters the rows of a matrix by Lloyd's algorithm.
//
// It is built for many centres, such as the anchors of a graph. It uses every core,
// and its result does not depend on how many there are.
//
// Starting centres are drawn as in k-means++ (Arthur and Vassilvitskii, SODA 2007),
// but from small random pools of rows, which keeps seeding quick on large inputs.
package kmeans
