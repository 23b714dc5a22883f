package wick_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/wickml/wick/"

// TestImportsRunOneWay holds the directions that docs/architecture.md draws.
func TestImportsRunOneWay(t *testing.T) {
	core := []string{"github.com/nats-io/", "net/http", module + "stream", module + "internal/bus/service", module + "internal/files/dataset"}
	for pattern, banned := range map[string][]string{
		"./stream":            {module + "online", module + "summary", module + "batch", module + "internal/bus/service", "github.com/nats-io/nats-server"},
		"./online":            append(slices.Clone(core), module+"batch"),
		"./batch/...":         append(slices.Clone(core), module+"online"),
		"./summary":           append(slices.Clone(core), module+"online", module+"batch", module+"internal/learn/model", module+"internal/learn/evidence", module+"internal/learn/space"),
		"./rptree":            append(slices.Clone(core), module+"online", module+"batch", module+"summary"),
		"./internal/math/vec": {module},
	} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{join .Deps "\n"}}`, pattern).Output()
		if err != nil || len(out) == 0 {
			t.Fatalf("listing what %s imports: %v", pattern, err)
		}
		for imported := range strings.FieldsSeq(string(out)) {
			if slices.ContainsFunc(banned, func(prefix string) bool { return strings.HasPrefix(imported, prefix) }) {
				t.Errorf("%s imports %s", pattern, imported)
			}
		}
	}
}
