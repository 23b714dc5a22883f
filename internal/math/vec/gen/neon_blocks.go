package main

import "math"

func (g *neon) mulPanel() {
	const dst, dstStride, a, aRowStride, aColStride, b, bStride, rows, depth, cursors = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	const right, left = 24, 28 // accumulators are below these
	g.pointer(dst, "dst")
	g.stride(dstStride, "dstStride")
	g.pointer(a, "a")
	g.stride(aRowStride, "aRowStride")
	g.stride(aColStride, "aColStride")
	g.stride(bStride, "bStride")
	g.integer(rows, "rows")
	for _, height := range []int{6, 4, 1} {
		g.while(rows, height, func() {
			g.zero(0, 4*height)
			fresh := g.label()
			g.emit("MOVBU %s, R15", address(g.param("add")).Asm())
			g.emit("CBZ R15, %s", fresh)
			g.emit("MOVD R%d, R15", dst)
			for i := range height {
				g.emit("VLD1.P (R15)(R%d), %s", dstStride, quad(4*i))
			}
			g.mark(fresh)

			for i := range height {
				g.emit("MOVD R%d, R%d", a, cursors+i)
				g.emit("ADD R%d, R%d", aRowStride, a)
			}
			g.pointer(b, "b")
			g.integer(depth, "depth")
			g.while(depth, 1, func() {
				g.emit("VLD1.P (R%d)(R%d), %s", b, bStride, quad(right))
				for i := range height {
					g.emit("VLD1R (R%d), [V%d.S4]", cursors+i, left+i%4)
					g.emit("ADD R%d, R%d", aColStride, cursors+i)
					for j := range 4 {
						g.do(fmla, 4*i+j, right+j, left+i%4)
					}
				}
			})
			for i := range height {
				g.emit("VST1.P %s, (R%d)(R%d)", quad(4*i), dst, dstStride)
			}
		})
	}
}

func (g *neon) mulCodes() {
	const dst, stride, tiles, bases, colScales, columnsLeft, words, cursors = 0, 1, 2, 3, 4, 5, 6, 8
	const right, left = 24, 28 // accumulators are below these
	g.pointer(dst, "dst")
	g.pointer(tiles, "tiles")
	g.pointer(bases, "bases")
	g.pointer(colScales, "colScales")
	g.length(columnsLeft, "bases")
	g.emit("LSL $2, R%d, R%d", columnsLeft, stride)
	g.integer(words, "words")
	g.while(columnsLeft, tileRows, func() {
		g.meetTile("a", codeRows, tiles, words, right, func(i int) int { return left + i%4 }, g.byteDot)

		g.loadQuad(right, bases)
		for v := range 4 * codeRows {
			g.emit("VADD V%d.S4, V%d.S4, V%[2]d.S4", right+v%4, v)
			g.do(scvtf, v, v)
		}
		g.loadQuad(right, colScales)
		g.pointer(cursors, "rowScales")
		g.emit("MOVD R%d, R15", dst)
		for i := range codeRows {
			g.emit("VLD1R.P 4(R%d), [V%d.S4]", cursors, left)
			for j := range 4 {
				g.do(fmul, 4*i+j, 4*i+j, right+j)
				g.do(fmul, 4*i+j, 4*i+j, left)
			}
			g.emit("VST1.P %s, (R15)(R%d)", quad(4*i), stride)
		}
		g.emit("ADD $%d, R%d", 4*tileRows, dst)
	})
}

// meetTile sums step over each word of one tile and of the first n rows of the named
// slice, into a quad for each row from V0 on. It moves Rtiles past the tile, and uses
// the registers after Rwords, the quad at Vtile, and Vword(row).
func (g *neon) meetTile(name string, n, tiles, words, tile int, word func(row int) int, step func(acc, tile, word int)) {
	wordsLeft, cursors := words+1, words+2
	g.zero(0, 4*n)
	g.pointer(cursors, name)
	for i := 1; i < n; i++ {
		g.emit("ADD R%d<<2, R%d, R%d", words, cursors+i-1, cursors+i)
	}
	g.emit("MOVD R%d, R%d", words, wordsLeft)
	g.while(wordsLeft, 1, func() {
		g.loadQuad(tile, tiles)
		for i := range n {
			g.emit("VLD1R.P 4(R%d), [V%d.S4]", cursors+i, word(i))
			for j := range 4 {
				step(4*i+j, tile+j, word(i))
			}
		}
	})
}

func (g *neon) byteDot(acc, a, b int) { g.do(sdot, acc, a, b) }

// codeKeys turns the dot products in acc into keys.
func (g *neon) codeKeys(acc, tags int) {
	g.emit("VSHL $%d, V%d.S4, V%[2]d.S4", tagBits+1, acc)
	g.emit("VSUB V%d.S4, V%d.S4, V%[1]d.S4", acc, tags)
}

func (g *neon) scanCodes(queries int) {
	g.scan(queries, g.byteDot, g.codeKeys)
}

func (g *neon) scanPicked() {
	const keys, picks, picksLeft, pick, tile, word, wordsLeft = 0, 1, 2, 3, 4, 5, 6
	const rows, query = 4, 8 // accumulators are below these
	g.pointer(keys, "keys")
	g.pointer(picks, "picks")
	g.length(picksLeft, "picks")
	g.while(picksLeft, 1, func() {
		g.zero(0, 4)
		g.emit("MOVWU.P 4(R%d), R%d", picks, pick)
		g.pointer(word, "query")
		g.length(wordsLeft, "query")
		g.pointer(tile, "tiles")
		g.emit("MUL R%d, R%d, R15", pick, wordsLeft)
		g.emit("ADD R15<<6, R%d", tile)
		g.while(wordsLeft, 1, func() {
			g.loadQuad(rows, tile)
			g.emit("VLD1R.P 4(R%d), [V%d.S4]", word, query)
			for j := range 4 {
				g.do(sdot, j, rows+j, query)
			}
		})
		g.pointer(tile, "tags")
		g.emit("ADD R%d<<6, R%d", pick, tile)
		g.loadQuad(rows, tile)
		for j := range 4 {
			g.codeKeys(j, rows+j)
		}
		g.emit("VST1.P %s, 64(R%d)", quad(0), keys)
	})
}

func (g *neon) scanFloats(queries int) {
	const difference, high = 30, 31
	g.constant(high, math.MaxInt32>>tagBits<<tagBits)
	g.scan(queries, func(acc, rows, query int) {
		g.do(fsub, difference, rows, query)
		g.do(fmla, acc, difference, difference)
	}, func(acc, tags int) {
		g.bitwise("VAND", acc, acc, high)
		g.bitwise("VORR", acc, acc, tags)
	})
}

// scan is as for x86, a tile at a time. step and finish may use V30 and V31.
func (g *neon) scan(queries int, step func(acc, rows, query int), finish func(acc, tags int)) {
	const keys, keyStride, tiles, tags, rowsLeft, words = 0, 1, 2, 3, 4, 5
	const rows, first, second, spare = 16, 20, 24, 28 // accumulators are below these
	g.stride(keyStride, "cells")
	g.pointer(keys, "keys")
	for j := range 4 {
		g.constant(j, math.MaxInt32)
	}
	for range 2 * queries {
		g.emit("VST1.P %s, (R%d)(R%d)", quad(0), keys, keyStride)
	}
	g.pointer(tiles, "tiles")
	g.pointer(tags, "tags")
	g.length(rowsLeft, "tags")
	g.length(words, "queries")
	g.emit("MOVD $%d, R15", queries)
	g.emit("UDIV R15, R%d", words)

	g.while(rowsLeft, tileRows, func() {
		g.meetTile("queries", queries, tiles, words, rows, func(int) int { return spare }, step)

		g.loadQuad(rows, tags)
		g.pointer(keys, "keys")
		for q := range queries {
			g.emit("ADD R%d, R%d, R15", keyStride, keys)
			g.emit("VLD1 (R%d), %s", keys, quad(first))
			g.emit("VLD1 (R15), %s", quad(second))
			for j := range 4 {
				finish(4*q+j, rows+j)
				g.do(smax, spare, first+j, 4*q+j)
				g.do(smin, second+j, second+j, spare)
				g.do(smin, first+j, first+j, 4*q+j)
			}
			g.emit("VST1 %s, (R%d)", quad(first), keys)
			g.emit("VST1 %s, (R15)", quad(second))
			g.emit("ADD R%d, R15, R%d", keyStride, keys)
		}
	})
}
