package main

// A panelShape is a width of panel, and the heights of tile that cover its rows.
// The first height fills the registers; the others finish the last rows.
type panelShape struct {
	cols    int
	heights []int
}

func (g *x86) mulPanel() {
	shapes := []panelShape{{16, []int{6, 4, 1}}}
	if g.wide() {
		shapes = []panelShape{{64, []int{6, 2, 1}}, {48, []int{8, 1}}, {32, []int{8, 1}}, {16, []int{12, 4, 1}}}
	}
	m := mulRegisters{
		dst: g.pointer("dst"), a: g.pointer("a"),
		aRowStride: g.stride("aRowStride"), aColStride: g.stride("aColStride"), bStride: g.stride("bStride"),
	}
	rows := g.integer("rows")
	for _, shape := range shapes {
		g.unless(g.JNE, g.argument("cols"), shape.cols, func() {
			for _, height := range shape.heights {
				g.while(rows, height, func() { g.mulTile(m, height, shape.cols/g.lanes) })
			}
		})
	}
}

type mulRegisters struct{ dst, a, aRowStride, aColStride, bStride scalar }

// mulTile computes height rows of width vectors, and moves m.dst and m.a past them.
func (g *x86) mulTile(m mulRegisters, height, width int) {
	acc := g.zeros(height * width)
	eachOutput := func(row scalar, f func(vector, mem)) {
		stride := g.stride("dstStride")
		for i := range height {
			for j := range width {
				f(acc[i*width+j], g.nth(mem{Base: row}, j))
			}
			g.ADDQ(stride, row)
		}
	}
	g.unless(g.JE, g.integer("add"), 0, func() {
		eachOutput(g.copyOf(m.dst), func(v vector, at mem) { g.VMOVUPS(at, v) })
	})

	rows, cursors := g.rowsAt(m.a, m.aRowStride, height)
	g.LEAQ(rows[height-1], m.a)
	g.ADDQ(m.aRowStride, m.a)
	b := g.pointer("b")
	g.repeat(g.integer("depth"), 1, func() {
		right := g.loadRun(mem{Base: b}, width)
		for i, row := range rows {
			left := g.broadcast(row)
			for j := range width {
				g.VFMADD231PS(right[j], left, acc[i*width+j])
			}
		}
		g.ADDQ(m.bStride, b)
		g.advance(cursors, m.aColStride)
	})
	eachOutput(m.dst, func(v vector, at mem) { g.VMOVUPS(v, at) })
}

// codeRows mirrors package vec's RoundedRows.
const codeRows = 6

func (g *x86) mulCodes() {
	group, width := tileRows/g.lanes, 2 // vectors in a tile, and in flight
	if g.wide() {
		width = 4
	}
	dot, rowBytes := g.byteDot(), g.stride("words")
	tiles, tileBytes, column := g.pointer("tiles"), g.GP64(), g.copyOf(imm(0))
	g.IMUL3Q(imm(tileRows), rowBytes, tileBytes)
	g.repeat(g.length("bases"), width*g.lanes, func() {
		acc := g.zeros(codeRows * width)
		rows, rowCursors := g.rowsAt(g.pointer("a"), rowBytes, codeRows)
		tile, tileCursors := g.rowsAt(tiles, tileBytes, width/group)
		g.LEAQ(mem{Base: tiles, Index: tileBytes, Scale: uint8(width / group)}, tiles)
		g.repeat(g.copyOf(rowBytes), 4, func() {
			right := make([]op, width)
			for j := range right {
				if right[j] = g.nth(tile[j/group], j%group); g.wide() { // AVX2 has no registers to spare
					right[j] = g.apply(g.VMOVUPS, right[j])
				}
			}
			for i, row := range rows {
				left := g.broadcast(row)
				for j := range width {
					dot(acc[i*width+j], left, right[j])
				}
			}
			g.advance(tileCursors, imm(4*tileRows))
			g.advance(rowCursors, imm(4))
		})

		dst, stride := g.pointer("dst"), g.toBytes(g.length("bases"))
		bases, rowScales, colScales := g.pointer("bases"), g.pointer("rowScales"), g.pointer("colScales")
		for i := range codeRows {
			rowScale := g.broadcast(mem{Base: rowScales, Disp: 4 * i})
			for j, v := range acc[i*width:][:width] {
				at := place{g: g, index: column, offset: j * g.lanes}
				g.VPADDD(at.in(bases, 4), v, v)
				g.VCVTDQ2PS(v, v)
				g.VMULPS(at.in(colScales, 4), v, v)
				g.VMULPS(rowScale, v, v)
				at.store(v, dst)
			}
			g.ADDQ(stride, dst)
		}
		g.ADDQ(imm(width*g.lanes), column)
	})
}

// loadRun loads n consecutive vectors.
func (g *x86) loadRun(at mem, n int) []vector {
	vs := make([]vector, n)
	for i := range vs {
		vs[i] = g.apply(g.VMOVUPS, g.nth(at, i))
	}
	return vs
}

func (g *x86) copyRows() {
	dst, dstStride, src, srcStride := g.pointer("dst"), g.stride("dstStride"), g.pointer("src"), g.stride("srcStride")
	g.repeat(g.integer("rows"), 1, func() {
		g.stepsToEnd(g.copyOf(imm(0)), g.integer("cols"), g.lanes, func(_ int, p place) { p.store(p.load(src), dst) })
		g.ADDQ(dstStride, dst)
		g.ADDQ(srcStride, src)
	})
}

func (g *x86) transpose() {
	dst, dstStride := g.pointer("dst"), g.stride("dstStride")
	src, cursors := g.rowsAt(g.pointer("src"), g.stride("srcStride"), 4)
	g.repeat(g.integer("rows"), 4, func() {
		square := make([]op, 4)
		for i := range square {
			square[i] = g.XMM()
			g.VMOVUPS(src[i], square[i])
		}
		for range 2 { // interleaving the halves twice transposes them
			var next []op
			for i := range 2 {
				low, high := g.XMM(), g.XMM()
				g.VUNPCKLPS(square[i+2], square[i], low)
				g.VUNPCKHPS(square[i+2], square[i], high)
				next = append(next, low, high)
			}
			square = next
		}
		for _, row := range square {
			g.VMOVUPS(row, mem{Base: dst})
			g.ADDQ(dstStride, dst)
		}
		g.advance(cursors, imm(16))
	})
}
