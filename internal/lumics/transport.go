package lumics

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// newTransports returns a pooled transport for reads, and one for writes that
// uses a new HTTP/1 connection each time: Go replays a request by itself only
// on a reused connection or over HTTP/2.
func newTransports(cfg config.Config) (reads, writes *http.Transport, err error) {
	roots, err := trustedRoots(cfg.CAFile)
	if err != nil {
		return nil, nil, err
	}
	proxy := http.ProxyFromEnvironment
	if cfg.Proxy != nil {
		proxy = http.ProxyURL(cfg.Proxy)
	}
	reads = &http.Transport{
		Proxy:               proxy,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
	}
	writes = &http.Transport{Proxy: proxy, TLSClientConfig: reads.TLSClientConfig.Clone(), DisableKeepAlives: true, Protocols: new(http.Protocols)}
	writes.Protocols.SetHTTP1(true)
	return reads, writes, nil
}

// trustedRoots returns nil, which means the system's, when there is no file.
func trustedRoots(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("LUMICS_CA_FILE cannot be read: %w; give the path of a PEM file", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("LUMICS_CA_FILE cannot be added to the system's authorities: %w", err)
	}
	certificates, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), certificates)
	if err != nil || !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("LUMICS_CA_FILE %s holds no PEM certificate; export it as Base-64 (PEM), which starts with -----BEGIN CERTIFICATE-----", caFile)
	}
	return roots, nil
}
