package vec

// Select returns a copy of the given rows of m.
func Select[I int | int32](m Matrix, rows []I) Matrix {
	s := NewMatrix(len(rows), m.Cols)
	for i, row := range rows {
		copy(s.Row(i), m.Row(int(row)))
	}
	return s
}
