package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// withPolicy tells browsers to run only the page's own files, to load nothing
// from elsewhere, and to let no other site frame or embed a response.
func withPolicy(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// Guard admits a request only if no other site made it, and if it bears the
// token or, when there is no token, is addressed to loopback.
func Guard(token string, next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(token))
	var origins http.CrossOriginProtection
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(given))
		site := r.Header.Get("Sec-Fetch-Site")
		switch {
		case site == "cross-site" || site == "same-site" || origins.Check(r) != nil:
			fail(w, http.StatusForbidden, "requests from other sites are refused")
		case token == "" && !loopback(r.Host):
			// A site that points its own name at 127.0.0.1 is same-origin to the
			// browser. Only the name that it asks for gives it away.
			fail(w, http.StatusForbidden, "without a token, the address must be localhost or a loopback IP")
		case token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1):
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, http.StatusUnauthorized, "send the token as Authorization: Bearer TOKEN")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func loopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
