package main

import "github.com/mmcloughlin/avo/operand"

func (g *x86) combine() {
	m, stride := g.pointer("m"), g.toBytes(g.length("dst"))
	rows, weights, count := g.pointer("rows"), g.pointer("weights"), g.length("rows")
	g.update(func(v vector, p place) vector {
		k, row := g.copyOf(imm(0)), g.GP64()
		g.while(g.copyOf(count), 1, func() {
			g.MOVLQSX(mem{Base: rows, Index: k, Scale: 4}, row)
			g.IMULQ(stride, row)
			g.ADDQ(m, row)
			g.VFMADD231PS(p.load(row), g.broadcast(mem{Base: weights, Index: k, Scale: 4}), v)
			g.INCQ(k)
		})
		return v
	})
}

func (g *x86) sweep() {
	dst, source, starts := g.pointer("dst"), g.pointer("source"), g.pointer("starts")
	cols, weights, stride := g.pointer("cols"), g.pointer("weights"), g.stride("width")
	size, done := g.toBytes(g.length("h")), g.label("done")
	inRange := func(ok int) {
		flag := g.GP8()
		g.MOVB(operand.U8(ok), flag)
		g.Store(flag, g.ReturnIndex(0))
	}
	inRange(0)

	// columns computes the next n values of a row, from the same columns of the rows of h.
	columns := func(h scalar, n int) {
		acc := g.loadRun(mem{Base: source}, n/g.lanes)
		k, left, row := g.GP64(), g.GP64(), g.GP64()
		g.MOVL(mem{Base: starts}, k.As32())
		g.MOVL(mem{Base: starts, Disp: 4}, left.As32())
		g.CMPQ(left, g.length("cols"))
		g.JA(done)
		g.SUBQ(k, left)
		g.JB(done)
		g.while(left, 1, func() {
			g.MOVL(mem{Base: cols, Index: k, Scale: 4}, row.As32())
			g.IMULQ(stride, row)
			g.CMPQ(row, size)
			g.JAE(done)
			weight := g.broadcast(mem{Base: weights, Index: k, Scale: 4})
			for j, v := range acc {
				g.VFMADD231PS(g.nth(mem{Base: h, Index: row, Scale: 1}, j), weight, v)
			}
			g.INCQ(k)
		})
		for j, v := range acc {
			g.VMOVUPS(v, g.nth(mem{Base: dst}, j))
		}
		g.advance([]scalar{dst, source, h}, imm(4*n))
	}
	rows := g.length("starts")
	g.DECQ(rows)
	g.while(rows, 1, func() {
		h, left := g.pointer("h"), g.integer("width")
		for _, n := range []int{64, 32, 16} {
			g.while(left, n, func() { columns(h, n) })
		}
		g.ADDQ(imm(4), starts)
	})
	inRange(1)
	g.Label(string(done))
}
