// Package sheet writes CSV cells that a spreadsheet will not run as formulas.
package sheet

import (
	"regexp"
	"strings"
)

var plainNumber = regexp.MustCompile(`^[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// guard returns text with an apostrophe in front if a spreadsheet would take it for a formula.
// A number such as -1 is left as it is.
func guard(text string) string {
	if formula(text) {
		return "'" + text
	}
	return text
}

// Unguard takes off the apostrophe that AppendCell puts before a formula.
func Unguard(cell string) string {
	if text, ok := strings.CutPrefix(cell, "'"); ok && formula(text) {
		return text
	}
	return cell
}

// formula looks past apostrophes, so that guard can be undone for every text.
func formula(text string) bool {
	start := strings.TrimLeft(text, "' ")
	return start != "" && strings.IndexByte("=+-@\t\r\n", start[0]) >= 0 && !plainNumber.MatchString(start)
}

// AppendCell appends text to dst as a CSV cell: guarded, and quoted if need be.
func AppendCell(dst []byte, text string) []byte {
	plain := true
	for i := 0; i < len(text) && plain; i++ {
		plain = text[i] >= '0' && text[i] != ';' && text[i] != '=' && text[i] != '@'
	}
	if plain {
		return append(dst, text...)
	}
	text = guard(text)
	// Spreadsheets in many countries split at semicolons.
	if !strings.ContainsAny(text, ",;\"\t\r\n") {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	dst = append(dst, strings.ReplaceAll(text, `"`, `""`)...)
	return append(dst, '"')
}
