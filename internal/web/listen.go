package web

import (
	"cmp"
	"errors"
	"net"
	"syscall"

	"github.com/wickml/wick/internal/bus/natsd"
)

// Listen opens the address, which needs a token if it is beyond loopback. With no address it takes
// the usual port or, if another process on the machine has that, a free one.
func Listen(address, token string) (net.Listener, error) {
	addr, err := natsd.ListenAddress(cmp.Or(address, "127.0.0.1:9425"), token)
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", addr)
	if address == "" && errors.Is(err, syscall.EADDRINUSE) {
		addr.Port = 0
		listener, err = net.ListenTCP("tcp", addr)
	}
	if err != nil {
		return nil, err
	}
	return listener, nil
}
