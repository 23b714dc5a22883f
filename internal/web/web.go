// Package web serves the page that shows what a model knows, and the HTTP API
// behind it. It reaches the model only through a stream.Client, so HTTP and
// NATS requests are served by the same handlers.
package web

import (
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"strconv"

	"github.com/wickml/wick/stream"
)

//go:embed page
var embedded embed.FS

// Options configure the handler.
type Options struct {
	// Image, if set, shows vectors as pictures.
	Image Image
	// Token must be sent as a bearer token. Without one, only requests
	// addressed to loopback are served.
	Token string
	// Only keeps requests from naming another model than the client's.
	Only bool
}

// Image is the shape of vectors that are pictures, stored row by row with a
// pixel's channels together.
type Image struct {
	Width    int `json:"width"`
	Height   int `json:"height"`
	Channels int `json:"channels"`
}

var imageShape = regexp.MustCompile(`^([1-9]\d{0,3})[xX]([1-9]\d{0,3})(?:[xX]([13]))?$`)

// UnmarshalText reads a shape such as 28x28, or 32x32x3 for colour.
func (i *Image) UnmarshalText(text []byte) error {
	parts := imageShape.FindStringSubmatch(string(text))
	if parts == nil {
		return fmt.Errorf("%q is not a width and height such as 28x28, or 32x32x3 for colour", text)
	}
	size := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return max(n, 1)
	}
	*i = Image{Width: size(parts[1]), Height: size(parts[2]), Channels: size(parts[3])}
	return nil
}

// Handler serves the page at / and the API under /api/.
func Handler(client *stream.Client, opt Options) http.Handler {
	page, err := fs.Sub(embedded, "page")
	if err != nil {
		panic(err) // the folder is compiled in
	}
	mux := http.NewServeMux()
	// The page's files hold no data, and it is they that ask for the token.
	mux.Handle("/", http.FileServerFS(page))
	mux.Handle("/api/", Guard(opt.Token, newAPI(client, opt)))
	return withPolicy(mux)
}
