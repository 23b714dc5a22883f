package cli

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/wickml/wick/online"
)

func TestHelpGivesTheLearnersDefaults(t *testing.T) {
	var out bytes.Buffer
	if err := (App{Name: "tool", Grammar: new(online.Config)}).Run(t.Context(), []string{"--help"}, IO{Out: &out}); err != nil {
		t.Fatal(err)
	}
	help := strings.Join(strings.Fields(out.String()), " ")
	defaults := func(update online.Update) online.Config {
		learner, err := online.New(online.Config{Update: update})
		if err != nil {
			t.Fatal(err)
		}
		return learner.Config()
	}
	c := defaults("")
	for _, want := range []string{
		fmt.Sprintf("join (default: %d)", c.Window),
		fmt.Sprintf("graph (default: %d, or %d with", c.MaxNodes, defaults(online.Gradient).MaxNodes),
		fmt.Sprintf("kept (default: %d)", c.MaxLabels),
		fmt.Sprintf("classes (default: %d)", c.MaxClasses),
		fmt.Sprintf("points (default: %d)", c.MaxWaiting),
	} {
		if !strings.Contains(help, want) {
			t.Errorf("the help lacks %q:\n%s", want, &out)
		}
	}
}
