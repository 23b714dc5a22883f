package dataset

import (
	"fmt"
	"strconv"
	"strings"
)

// Count returns n and a noun, in the plural unless n is 1.
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// List quotes the first few names.
func List(names []string) string { return join(quoteAll(names), 12) }

// listAll is List for columns, of which only an image's or an embedding's are too many to name.
func listAll(names []string) string {
	if len(names) > mostColumnsShown {
		return List(names)
	}
	return join(quoteAll(names), len(names))
}

const mostColumnsShown = 200

func quoteAll(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return quoted
}

// join lists the first few items.
func join(items []string, shown int) string {
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}

// Quote makes a file's text safe and short enough for a message.
func Quote(text string) string {
	if short := fmt.Sprintf("%.40s", text); short != text {
		text = short + "…"
	}
	return strconv.Quote(text)
}
