package demo

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"time"
)

type Server struct {
	// URL is the API's base URL, which ends in /api/v1.
	URL string

	server  *http.Server
	stopped chan struct{}
}

// Listen serves the tenant on a loopback address; "" picks a free port. Other
// addresses are refused because the tenant's credentials are public.
func (t *Tenant) Listen(addr string) (*Server, error) {
	host, port, err := net.SplitHostPort(cmp.Or(addr, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: give a host and a port, such as 127.0.0.1:8080", addr)
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return nil, fmt.Errorf("cannot listen on %q: the demo serves only loopback, such as 127.0.0.1:%s", addr, port)
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("starting the demo API: %w", err)
	}
	s := &Server{
		URL:     "http://" + listener.Addr().String() + basePath,
		server:  &http.Server{Handler: t, ReadHeaderTimeout: 10 * time.Second},
		stopped: make(chan struct{}),
	}
	go func() {
		defer close(s.stopped)
		_ = s.server.Serve(listener) // returns ErrServerClosed after Close
	}()
	return s, nil
}

// Close frees the port and closes every connection, which releases hanging
// requests. It may be called more than once.
func (s *Server) Close() error {
	err := s.server.Close()
	<-s.stopped
	return err
}
