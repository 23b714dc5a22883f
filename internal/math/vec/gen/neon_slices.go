package main

// total sums over the named slices in the order that package vec documents.
// add adds to acc a term made of in, which holds a register for each slice.
func (g *neon) total(add func(acc int, in []int), slices ...string) {
	const left, inputs = 8, 16 // slice i is at Ri; accumulators are below inputs
	for i, name := range slices {
		g.pointer(i, name)
	}
	step := func(acc int) {
		for i := range slices {
			g.loadQuad(inputs+4*i, i)
		}
		for j := range 4 {
			add(acc+j, []int{inputs + j, inputs + 4 + j, inputs + 8 + j})
		}
	}
	halve := func(from, to int) {
		for half := from / 2; half >= to; half /= 2 {
			for j := range half {
				g.do(fadd, j, j, half+j)
			}
		}
	}
	short, done := g.label(), g.label()
	g.length(left, slices[0])
	g.zero(0, 4)
	g.emit("CMP $64, R%d", left)
	g.emit("BLT %s", short)
	g.zero(4, 12)
	g.while(left, 64, func() {
		for acc := 0; acc < inputs; acc += 4 {
			step(acc)
		}
	})
	halve(16, 4)
	g.mark(short)
	g.while(left, 16, func() { step(0) })

	// NEON has no masked loads, so the last values are padded on the stack.
	g.emit("CBZ R%d, %s", left, done)
	g.frame = 64 * len(slices)
	g.zero(inputs, 4)
	for i := range slices {
		g.emit("MOVD $padded-%d(SP), R9", 64*(i+1))
		g.emit("VST1 %s, (R9)", quad(inputs))
		g.emit("MOVD R%d, R10", left)
		g.while(10, 1, func() {
			g.emit("MOVWU.P 4(R%d), R11", i)
			g.emit("MOVW.P R11, 4(R9)")
		})
		g.emit("MOVD $padded-%d(SP), R%d", 64*(i+1), i)
	}
	step(0)
	g.mark(done)

	halve(4, 1)
	for _, bytes := range []int{8, 4} {
		g.emit("VEXT $%d, V0.B16, V0.B16, V1.B16", bytes)
		g.do(fadd, 0, 0, 1)
	}
	g.emit("FMOVS F0, %s", address(g.signature.Results().At(0)).Asm())
}

func (g *neon) sum() { g.total(func(acc int, in []int) { g.do(fadd, acc, acc, in[0]) }, "a") }

func (g *neon) dot() { g.total(func(acc int, in []int) { g.do(fmla, acc, in[0], in[1]) }, "a", "b") }

func (g *neon) sqDist() {
	g.total(func(acc int, in []int) {
		g.do(fsub, in[0], in[0], in[1])
		g.do(fmla, acc, in[0], in[0])
	}, "a", "b")
}

func (g *neon) weightedSqDist() {
	g.total(func(acc int, in []int) {
		g.do(fsub, in[0], in[0], in[1])
		g.do(fmul, in[2], in[2], in[0])
		g.do(fmla, acc, in[0], in[2])
	}, "a", "b", "w")
}

// update replaces the slice dst by what body leaves in V0. body finds dst's values
// in V0, and those of the other slices in V1 and up.
func (g *neon) update(body func(), others ...string) {
	const left = 8
	slices := append([]string{"dst"}, others...)
	for i, name := range slices {
		g.pointer(i, name)
	}
	g.length(left, "dst")
	for _, step := range []struct {
		values int
		move   string
	}{{4, "FMOVQ"}, {1, "FMOVS"}} {
		g.while(left, step.values, func() {
			g.emit("%s (R0), F0", step.move)
			for i := 1; i < len(slices); i++ {
				g.emit("%s.P %d(R%d), F%[3]d", step.move, 4*step.values, i)
			}
			body()
			g.emit("%s.P F0, %d(R0)", step.move, 4*step.values)
		})
	}
}

func (g *neon) axpy() {
	g.broadcast(16, "alpha")
	g.update(func() { g.do(fmla, 0, 1, 16) }, "x")
}

func (g *neon) scaleBy() {
	g.broadcast(16, "alpha")
	g.update(func() { g.do(fmul, 0, 0, 16) })
}

func (g *neon) mulElems() { g.update(func() { g.do(fmul, 0, 0, 1) }, "x") }

func (g *neon) addSqDiff() {
	g.broadcast(16, "c")
	g.update(func() {
		g.do(fsub, 1, 1, 16)
		g.do(fmla, 0, 1, 1)
	}, "x")
}

func (g *neon) standardize() {
	const low, high = 16, 17
	g.broadcast(high, "limit")
	g.do(fneg, low, high)
	g.update(func() {
		g.do(fsub, 0, 0, 1)
		g.do(fmul, 0, 0, 2)
		g.do(fmaxnm, 0, 0, low)
		g.do(fminnm, 0, 0, high)
	}, "center", "scale")
}

func (g *neon) keepPositive() {
	g.zero(16, 1)
	g.update(func() {
		g.do(fcmgt, 1, 1, 16)
		g.bitwise("VAND", 0, 0, 1)
	}, "x")
}

func (g *neon) root() {
	g.update(func() {
		g.do(fabs, 1, 0)
		g.bitwise("VEOR", 0, 0, 1) // the sign
		g.do(fsqrt, 1, 1)
		g.bitwise("VORR", 0, 0, 1)
	})
}

func (g *neon) exp() {
	const x, keep, rounded, n = 0, 1, 2, 3
	const low, high, log2e, rounder, ln2, series, end = 16, 17, 18, 19, 20, 22, 28
	g.emit("MOVD $·expConstants(SB), R15")
	for v := low; v < end; v++ {
		g.emit("VLD1R.P 4(R15), [V%d.S4]", v)
	}
	g.update(func() {
		g.do(fcmgt, keep, x, low)
		g.do(fminnm, x, x, high)
		g.move(rounded, rounder)
		g.do(fmla, rounded, x, log2e)
		g.do(fsub, n, rounded, rounder)
		g.do(fmla, x, n, ln2)
		g.do(fmla, x, n, ln2+1)
		y := series
		for term := series + 1; term <= end; term++ {
			next := 4 + term%2
			g.move(next, min(term, end-1)) // the last two terms are both 1
			g.do(fmla, next, y, x)
			y = next
		}
		g.emit("VSHL $23, V%d.S4, V%[1]d.S4", rounded)
		g.emit("VADD V%d.S4, V%d.S4, V%d.S4", rounded, y, x)
		g.bitwise("VAND", x, x, keep)
	})
}

func (g *neon) widen() {
	g.pointer(0, "dst")
	g.pointer(1, "x")
	g.length(2, "dst")
	g.while(2, 8, func() {
		g.emit("FMOVD.P 8(R1), F0")
		g.emit("VUXTL V0.B8, V0.H8")
		g.emit("VUXTL2 V0.H8, V1.S4")
		g.emit("VUXTL V0.H4, V0.S4")
		g.do(ucvtf, 0, 0)
		g.do(ucvtf, 1, 1)
		g.emit("VST1.P [V0.S4, V1.S4], 32(R0)")
	})
}
