// Package gradient is online manifold regularization by kernel gradient steps,
// after Goldberg, Li and Zhu (2008), on the nodes of a summary graph.
//
// The function has a centre c_i for each node, and a value for each class:
//
//	f(x) = sum_i a_i K(x, c_i) / sum_i K(x, c_i)
//
// A point x takes one step down the graph term, which sums over its nearest centres:
//
//	g_i = eta w_i (f(c_i) - f(x));   a_i -= g_i;   a_x = sum_i g_i
//
// and a label y takes one down the squared loss, a_x = eta (y - f(x)). The new
// term a_x is projected on the centres, and so is the term of a centre that goes.
// Every step is bounded and every coefficient decays, so f stays bounded on any
// stream. docs/gradient.md says where this departs from the paper, and why.
package gradient
