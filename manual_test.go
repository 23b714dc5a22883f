package wick_test

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wickml/wick/internal/testkit/synth"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// submatches returns the first group of each match.
func submatches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func shellBlocks(page string) []string { return submatches("(?s)```sh\n(.*?)```", page) }

// freeAddress picks a port below those that the system and the harness use, so that no
// other test is given it before the learner listens.
func freeAddress(t *testing.T) string {
	t.Helper()
	for range 100 {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 10000+rand.IntN(2000))); err == nil && listener.Close() == nil {
			return listener.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

// prelude moves the manual's commands from the default ports to $BUS and $PAGE,
// keeps the tests from running themselves, and stops the learner at the end.
const prelude = `
unset NATS_URL NATS_CONTEXT
PATH=$GOBIN:$PATH
go() { [ "$1" = test ] || command go "$@"; }
ingest() { command ingest --nats "$BUS" "$@"; }
learner() {
	case ${1:--} in
	-*) exec "$GOBIN/learner" --listen "$BUS" --http "$PAGE" "$@" ;;
	*) command learner --nats "$BUS" "$@" ;;
	esac
}
trap 'kill $! 2>/dev/null || :; wait' EXIT
`

// follow runs blocks of the manual in one shell. Each must succeed, and together
// they must print what the patterns match.
func follow(t *testing.T, bin, dir string, blocks []string, patterns ...string) {
	t.Helper()
	page := freeAddress(t)
	script := strings.ReplaceAll(strings.Join(blocks, ""), "127.0.0.1:9425", page)
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", prelude+script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOBIN="+bin, "BUS="+freeAddress(t), "PAGE="+page, "NATS_TIMEOUT=2m", "no_proxy=127.0.0.1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).Match(out) {
			t.Fatalf("nothing matches %s in:\n%s", pattern, out)
		}
	}
}

func TestTheManualsCommandsWork(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the commands")
	}
	opening, _, _ := strings.Cut(read(t, "README.md"), "\n## ")
	bin, readme := t.TempDir(), shellBlocks(opening)
	follow(t, bin, ".", readme[:1], `^10,000 points .* one answer, in order`)

	t.Run("README", func(t *testing.T) {
		dir, moons, table := t.TempDir(), synth.Moons(1000, 0.05, 1), []byte("a,b,label\n")
		for i, label := range moons.Labels {
			table = fmt.Appendf(table, "%v,%v,%s\n", moons.X.Row(i)[0], moons.X.Row(i)[1], label)
		}
		if err := os.WriteFile(filepath.Join(dir, "data.csv"), table, 0o600); err != nil {
			t.Fatal(err)
		}
		follow(t, bin, dir, readme[1:], `^1,000 points .* one answer, in order`, `^model default has 1000 points`)
	})

	t.Run("tutorial", func(t *testing.T) {
		dir, blocks := t.TempDir(), shellBlocks(read(t, "docs/tutorial.md"))
		want := []string{`^3,000 points and 60 labels`, `^points +3000 learned, 0 rejected`, `^then +login`, `^note +(password|account) `, `^t1 +billing +delivery `, `^t1: replaced`}
		if _, err := exec.LookPath("curl"); err == nil {
			want = append(want, `"label":"billing","confidence"`)
		} else {
			t.Log("curl is not installed, so its block is left out")
			blocks = slices.DeleteFunc(blocks, func(block string) bool { return strings.HasPrefix(block, "curl") })
		}
		follow(t, bin, dir, blocks, want...)
		if labels := read(t, filepath.Join(dir, "labels.csv")); !strings.Contains(labels, "\nt3000,login,me,") {
			t.Errorf("the export lacks the label that was given:\n%s", labels)
		}
	})
}

// prose returns a page without its blocks of code.
func prose(t *testing.T, path string) string {
	t.Helper()
	return regexp.MustCompile("(?s)```.*?```").ReplaceAllString(read(t, path), "")
}

// anchors returns the names by which a page's headings are linked.
func anchors(page string) []string {
	headings := submatches(`(?m)^#+ (.*)$`, page)
	for i, heading := range headings {
		headings[i] = strings.ReplaceAll(regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	}
	return headings
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	readme := read(t, "README.md")
	for _, page := range pages {
		if !strings.Contains(readme, "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
	for _, page := range append(pages, "README.md", "CHANGELOG.md") {
		text := prose(t, page)
		for _, link := range submatches(`\]\(([^):\s]+)\)`, text) {
			target, anchor, _ := strings.Cut(link, "#")
			if target == "" {
				target = filepath.Base(page)
			}
			target = filepath.Join(filepath.Dir(page), target)
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which is missing", page, link)
			} else if anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, link)
			}
		}
		for _, source := range submatches("`(\\w+/[\\w/]+\\.go)`", text) {
			if _, err := os.Stat(source); err != nil {
				t.Errorf("%s names %s, which is missing", page, source)
			}
		}
	}
}
