package demo

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

type Role string

// The roles. All of them may read everything and manage their own tokens.
const (
	RoleAdmin    Role = "admin"
	RoleNoCreate Role = "operator" // may not create devices, collectors or groups
	RoleViewer   Role = "viewer"   // may not write
)

type user struct {
	id, name, password string
	role               Role
	confinedTo         string // a company's id, for a customer's user
	generation         int    // a revocation raises it, which ends every earlier token
}

type claims struct {
	ID         string `json:"id"`
	IssuedAt   int64  `json:"iat"`
	Expires    int64  `json:"exp"`
	Serial     string `json:"jti"`
	Generation int    `json:"gen"`
	Padding    string `json:"pad,omitempty"`
}

type accounts struct {
	key [sha256.Size]byte

	mu     sync.Mutex
	users  map[string]user // by id
	minted int
}

func newAccounts(opts Options) *accounts {
	return &accounts{
		key:   sha256.Sum256(fmt.Appendf(nil, "lumics demo %d", opts.Seed)),
		users: map[string]user{},
	}
}

func userID(username string) string { return objectID(0, "user "+username, 0) }

func (a *accounts) find(id string) (user, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	u, ok := a.users[id]
	return u, ok
}

func (a *accounts) sign(content string) string {
	mac := hmac.New(sha256.New, a.key[:])
	mac.Write([]byte(content))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// AddUser adds a user, or changes the password and role of an existing one.
func (t *Tenant) AddUser(username, password string, role Role) {
	a := t.accounts
	id := userID(username)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.users[id] = user{id: id, name: username, password: password, role: role, generation: a.users[id].generation}
}

// Token returns a JWT for Username that expires a year after New. It is the
// same on every call, even once revoked, and any tenant of this seed accepts it.
func (t *Tenant) Token() string { return t.token }

// Mint returns a new, distinct JWT. A negative lifetime gives an expired one.
func (t *Tenant) Mint(username string, lifetime time.Duration) string {
	a := t.accounts
	id := userID(username)
	now := t.opts.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.minted++
	payload := encode(claims{
		ID:         id,
		IssuedAt:   now.Unix(),
		Expires:    now.Add(lifetime).Unix(),
		Serial:     strconv.Itoa(a.minted),
		Generation: a.users[id].generation,
		Padding:    strings.Repeat("x", t.opts.Behaviour.TokenPadding),
	})
	b64 := base64.RawURLEncoding
	content := b64.EncodeToString([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + b64.EncodeToString(payload)
	return content + "." + a.sign(content)
}

// authenticate returns the owner of a valid bearer token, or the zero user.
func (t *Tenant) authenticate(r *http.Request) user {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	parts := strings.Split(token, ".")
	if !ok || len(parts) != 3 || !hmac.Equal([]byte(parts[2]), []byte(t.accounts.sign(parts[0]+"."+parts[1]))) {
		return user{}
	}
	var c claims
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &c) != nil || c.Expires <= t.opts.Now().Unix() {
		return user{}
	}
	if u, ok := t.accounts.find(c.ID); ok && c.Generation >= u.generation {
		return u
	}
	return user{}
}

func (t *Tenant) me(c *call) reply {
	local, _, _ := strings.Cut(c.user.name, "@")
	me := object{
		"id": c.user.id, "email": c.user.name, "firstName": local, "lastName": "(demo)",
		"role": c.user.role, "adminGroup": adminGroupID,
	}
	if c.user.confinedTo != "" {
		me["adminGroup"] = nil
	}
	for _, own := range t.customers {
		if own.ID == c.user.confinedTo || c.user.confinedTo == "" && own.ID == CompanyID && !t.opts.Behaviour.MeWithoutCompany {
			me["company"] = object{"id": own.ID, "name": own.Name, "timezone": own.Timezone, "isActive": true}
		}
	}
	return answer(me)
}

func (t *Tenant) signIn(c *call) reply {
	username, password := text(c.fields, "username"), text(c.fields, "password")
	if strings.HasPrefix(c.header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		form, _ := url.ParseQuery(string(c.body))
		username, password = form.Get("username"), form.Get("password")
	}
	if username == "" || password == "" {
		return failure(http.StatusBadRequest, "username and password are required")
	}
	if u, ok := t.accounts.find(userID(username)); !ok || u.password != password {
		return failure(http.StatusUnauthorized, "Invalid username or password")
	}
	return t.issue(c, username)
}

func (t *Tenant) renew(c *call) reply {
	if t.opts.Behaviour.BearerCannotMint {
		return unauthorized()
	}
	return t.issue(c, c.user.name)
}

func (t *Tenant) issue(c *call, username string) reply {
	const longest = 100 * 365 * 86400 // well inside a time.Duration
	seconds, err := c.number("expiresIn", 86400)
	if err != nil || seconds < 1 || seconds > longest {
		return failure(http.StatusBadRequest, "expiresIn must be a positive number of seconds")
	}
	return answer(object{"token": t.Mint(username, time.Duration(seconds)*time.Second), "expiresIn": seconds})
}

func (t *Tenant) revoke(c *call) reply {
	a := t.accounts
	a.mu.Lock()
	defer a.mu.Unlock()
	u := a.users[c.user.id]
	u.generation++
	a.users[u.id] = u
	return answer(object{"message": "All tokens have been revoked"})
}
