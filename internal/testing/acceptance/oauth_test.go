//go:build external

package acceptance

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const redirectURL = "http://127.0.0.1:1/callback"

// signInAtProvider fills in the provider's own sign-in and consent forms, as a browser would.
func signInAtProvider(_ context.Context, start *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if strings.HasPrefix(next.URL.String(), redirectURL) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	page, err := browser.Get(start.URL)
	for _, prompt := range []string{"login", "consent"} {
		if err != nil {
			return nil, err
		}
		page.Body.Close()
		page, err = browser.PostForm(page.Request.URL.String(), url.Values{"prompt": {prompt}, "login": {"ann"}, "password": {"any"}})
	}
	if err != nil {
		return nil, err
	}
	defer page.Body.Close()
	back, err := page.Location()
	if err != nil {
		return nil, fmt.Errorf("%s ended with %s", page.Request.URL, page.Status)
	}
	return &auth.AuthorizationResult{Code: back.Query().Get("code"), State: back.Query().Get("state"), Iss: back.Query().Get("iss")}, nil
}

func TestOAuthAgainstARealProvider(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	modules := npm(t, "oidc-provider@9.16.1")
	m := newMachine(t).withPrograms()
	port := freePort(t)
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	keyFile := filepath.Join(m.home, "key.pem")
	resource := "http://127.0.0.1:" + port + "/mcp"
	must(os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600))
	script, _ := filepath.Abs(filepath.Join("testdata", "oidc", "provider.mjs"))
	announced, _ := awaitOutput(t, m.command("node", script, modules, resource, keyFile), `issuer \S+\n`)
	m.serveHTTP("LUMICS_DEMO=on", "LUMICS_HTTP_AUTH_TOKEN=", "LUMICS_HTTP_PORT="+port, "LUMICS_HTTP_RESOURCE="+resource, "LUMICS_HTTP_ISSUER="+strings.Fields(announced)[1])

	var accessToken string
	for _, era := range []string{servertest.Modern, servertest.Legacy} {
		// The client knows only our URL. It finds the issuer through the 401, registers itself, and signs in.
		handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
			RedirectURL: redirectURL, AuthorizationCodeFetcher: signInAtProvider,
			DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
				Metadata: &oauthex.ClientRegistrationMetadata{RedirectURIs: []string{redirectURL}, TokenEndpointAuthMethod: "none"},
			},
		})
		must(err)
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).
			Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: resource, OAuthHandler: handler}, &mcp.ClientSessionOptions{ProtocolVersion: era})
		must(err)
		servertest.Contains(t, callText(t, session, "create_ipgroup", servertest.Args{"name": era}), "created group")
		servertest.Contains(t, callText(t, session, "list_changes", servertest.Args{"fields": "caller"}), "ann")
		source, err := handler.TokenSource(t.Context())
		must(err)
		token, err := source.Token()
		must(err)
		accessToken = token.AccessToken
		must(session.Close())
	}

	// Each of these is the provider's own token with one thing changed.
	issued, _, err := jwt.NewParser().ParseUnverified(accessToken, jwt.MapClaims{})
	must(err)
	otherKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	for name, c := range map[string]struct {
		changes jwt.MapClaims
		method  jwt.SigningMethod
		key     any
	}{
		"unchanged":      {nil, jwt.SigningMethodRS256, key},
		"expired":        {jwt.MapClaims{"exp": time.Now().Add(-time.Minute).Unix()}, jwt.SigningMethodRS256, key},
		"wrong issuer":   {jwt.MapClaims{"iss": "https://other.example"}, jwt.SigningMethodRS256, key},
		"wrong audience": {jwt.MapClaims{"aud": "https://other.example/mcp"}, jwt.SigningMethodRS256, key},
		"wrong key":      {nil, jwt.SigningMethodRS256, otherKey},
		"unsigned":       {nil, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType},
		"symmetric":      {nil, jwt.SigningMethodHS256, x509.MarshalPKCS1PublicKey(&key.PublicKey)},
	} {
		claims := maps.Clone(issued.Claims.(jwt.MapClaims))
		maps.Copy(claims, c.changes)
		token := jwt.NewWithClaims(c.method, claims)
		token.Header["kid"] = issued.Header["kid"]
		signed, err := token.SignedString(c.key)
		must(err)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodDelete, resource, nil)
		request.Header = servertest.Dial{Bearer: signed}.Header()
		reply, err := http.DefaultClient.Do(request)
		must(err)
		reply.Body.Close()
		if (reply.StatusCode == http.StatusUnauthorized) == (name == "unchanged") {
			t.Errorf("%s: %s", name, reply.Status)
		}
	}
}
