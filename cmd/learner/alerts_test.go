package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/wickml/wick/internal/testkit/modeltest"
)

// promtool tests the rules on made-up series. This ties their names to the real ones.
func TestAlertRulesNameRealMetrics(t *testing.T) {
	s := newShell(t, modeltest.Pets(20))
	s.prints("rebuild")
	s.prints("set --precision 0.9")
	s.prints("status")
	registry := prometheus.NewRegistry()
	registry.MustRegister(s.Service.Collector())
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	exported := map[string]bool{}
	for _, family := range families {
		exported[family.GetName()] = true
	}
	rules, err := os.ReadFile("../../deploy/alerts.yml")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range regexp.MustCompile(`wick_\w+`).FindAllString(string(rules), -1) {
		if !exported[name] {
			t.Errorf("the rules use %s, which the service does not export", name)
		}
	}
}
