// Package features turns points with named fields into vectors.
//
// A [Schema] is facts: the names that a model has seen. It packs each point into a
// row that keeps its values as they came, so a row means the same for ever. An
// [Encoder] is derived: it is fitted to a sample of rows, from which it learns what
// is usual, and makes a dense vector of any row.
//
// A row has a dense part, which is the point's vector or the numbers that the first
// point named, and then its other fields. A point with nothing but a whole dense part
// is a plain packed.Row, and costs no more than that.
package features
