package dataset

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/wickml/wick/field"
	"github.com/wickml/wick/internal/math/decimal"
)

// kind is what a cell, or most of a column, holds.
type kind uint8

const (
	kindBlank kind = iota
	kindText
	kindNumber
	kindVector
	kindOther // in Parquet: a date, a map and so on
)

var (
	// formattedNumber has thousands separators or an accountant's minus. It is refused rather than taken for text.
	formattedNumber = regexp.MustCompile(`^([-+]?[1-9]\d{0,2}([.,' \x{a0}\x{202f}]\d{3})+([.,]\d+)?|\(\d+([.,]\d+)?\)|\d[\d.,]*-)$`)
	// vectorWrapping is how NumPy and PyTorch print an array, or one value of a list.
	vectorWrapping = regexp.MustCompile(`^(array|tensor)\(|,\s*dtype=[\w.]+\)$|(np|numpy)\.[a-z]+\d+`)
)

// parseNumber reads a number that has a decimal point. NaN and infinities are numbers here.
func parseNumber(text string) (float32, bool) {
	if v, n, exact := decimal.Parse(text); exact && n == len(text) {
		return v, true
	}
	if strings.ContainsAny(text, "_xX") { // Go's own spellings
		return 0, false
	}
	v, err := strconv.ParseFloat(strings.Replace(text, "−", "-", 1), 32)
	return float32(v), err == nil || errors.Is(err, strconv.ErrRange)
}

// bare takes a currency or percent sign off a number.
func bare(cell string) string {
	if len(cell) > 32 { // a vector or a text
		return cell
	}
	return strings.TrimSpace(strings.Map(func(c rune) rune {
		if c == '%' || unicode.Is(unicode.Sc, c) {
			return -1
		}
		return c
	}, cell))
}

// parseCell reads a number, an amount of money, a percentage or a truth value.
func parseCell(cell string, decimalComma bool) (float32, bool) {
	if decimalComma {
		if strings.Contains(cell, ".") {
			return 0, false
		}
		cell = strings.Replace(cell, ",", ".", 1)
	}
	if v, ok := parseNumber(cell); ok {
		return v, true
	}
	if v, ok := parseNumber(bare(cell)); ok && strings.HasSuffix(cell, "%") {
		return v / 100, true
	} else if ok {
		return v, true
	}
	if strings.EqualFold(cell, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(cell, "false")
}

func isMissing(cell string) bool {
	return field.IsBlank(cell) || cell == "None" || cell == "-" || cell == "." || len(cell) <= 4 && field.IsBlank(strings.ToUpper(cell))
}

func kindOf(cell string) kind {
	if isMissing(cell) {
		return kindBlank
	}
	if _, ok := parseCell(cell, strings.Contains(cell, ",")); ok || formattedNumber.MatchString(bare(cell)) {
		return kindNumber
	}
	if x, err := appendVector(nil, cell); len(x) > 1 || len(x) == 1 && err == nil || errors.Is(err, errElided) {
		return kindVector
	}
	return kindText
}

var errElided = errors.New("the vector was printed with ... in place of most of its values; save it with .tolist(), or as NPY or Parquet")

// appendVector reads a list of numbers, in brackets or not, parted by commas, semicolons or spaces.
func appendVector(x []float32, cell string) ([]float32, error) {
	if strings.Contains(cell, "(") {
		cell = vectorWrapping.ReplaceAllString(cell, "")
	}
	start, parting := len(x), 0
	for at := 0; ; {
		marks := 0 // the sum of the commas and semicolons before this value
		for ; at < len(cell) && partsValues[cell[at]]; at++ {
			if cell[at] == ',' || cell[at] == ';' {
				marks += int(cell[at])
			}
		}
		if at == len(cell) {
			return x, nil
		}
		if len(x) == start+1 {
			parting = marks
		}
		if marks != parting || marks > ';' {
			return x, errors.New("the vector's values are not parted alike; one is missing, or has a decimal comma")
		}
		v, n, ok := decimal.Parse(cell[at:])
		end := at + n
		if !ok || end < len(cell) && !partsValues[cell[end]] {
			for end = at; end < len(cell) && !partsValues[cell[end]]; {
				end++
			}
			if word := cell[at:end]; len(x) > start && (word == "..." || word == "…") {
				return x, errElided
			} else if v, ok = parseNumber(word); !ok {
				return x, fmt.Errorf("%s in the vector is not a number", Quote(word))
			}
		}
		x, at = append(x, v), end
	}
}

var partsValues = func() (table [256]bool) {
	for _, c := range []byte("[](){},; \t\r\n") {
		table[c] = true
	}
	return table
}()

// cutShort reports whether a vector lacks its closing bracket, as when a spreadsheet has clipped a long cell.
func cutShort(cell string) bool {
	return strings.ContainsAny(cell[:min(len(cell), 8)], "[({") && !strings.ContainsAny(cell[len(cell)-1:], "])}")
}
