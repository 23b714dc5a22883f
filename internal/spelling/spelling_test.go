package spelling

import "testing"

func TestClosest(t *testing.T) {
	names := []string{"billing", "cat", "login-outage", "level1", "1", "1.5", "refund"}
	for name, want := range map[string]string{
		"biling": "billing", "billign": "billing", "Billing": "billing", "refunt": "refund", "cats": "cat", "Login outage": "login-outage",
		"billing": "", "car": "", "level2": "", "level12": "", "-1": "", "15": "", "shipping": "", "": "",
	} {
		if got := Closest(name, names); got != want {
			t.Errorf("Closest(%q) = %q, want %q", name, got, want)
		}
	}
}
