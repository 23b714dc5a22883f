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
func List(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return join(quoted)
}

// join lists the first few items.
func join(items []string) string {
	const shown = 12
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
