package demo

import (
	"strings"
	"testing"
	"time"
)

func TestTokens(t *testing.T) {
	f := behaving(t, Behaviour{})
	equal(t, "company", dig(f.get("/me"), "company.id"), CompanyID)
	first := f.Mint(Username, time.Hour)
	equal(t, "distinct", f.Mint(Username, time.Hour) != first, true)
	f.expect(200, "GET", "/me", nil, "Authorization", "Bearer "+start(t, Options{Devices: 1}).Token())
	for _, token := range []string{
		"", "nonsense", f.Mint(Username, -time.Second), f.Mint("nobody@example.com", time.Hour),
		start(t, Options{Devices: 1, Seed: 9}).Token(),
	} {
		f.expect(401, "GET", "/me", nil, "Authorization", "Bearer "+token)
	}
}

func TestSignInAndRevoke(t *testing.T) {
	f := behaving(t, Behaviour{})
	f.AddUser("audit@example.com", "secret", RoleViewer)
	bystander := f.Mint("audit@example.com", time.Hour)
	equal(t, "default lifetime", f.get("/me/token")["expiresIn"], 86400.0)
	f.expect(200, "POST", "/me/token/revoke", nil)
	f.expect(401, "GET", "/me", nil)
	equal(t, "other user", f.expect(200, "GET", "/me", nil, "Authorization", "Bearer "+bystander).object()["email"], "audit@example.com")

	f.expect(401, "POST", "/me/token", object{"username": Username, "password": "wrong"})
	f.bearer = text(f.expect(200, "POST", "/me/token", object{"username": Username, "password": Password}).object(), "token")
	equal(t, "signed in", f.get("/me")["email"], Username)

	res, err := f.try("POST", "/me/token?expiresIn=60", []byte("username=audit%40example.com&password=secret"),
		"Content-Type", "application/x-www-form-urlencoded")
	equal(t, "form", []any{err, res.object()["expiresIn"]}, []any{nil, 60.0})
}

func TestRoles(t *testing.T) {
	f := behaving(t, Behaviour{})
	for role, want := range map[Role][2]int{RoleAdmin: {200, 200}, RoleNoCreate: {403, 200}, RoleViewer: {403, 403}} {
		f.AddUser("role@example.com", "secret", role)
		f.bearer = f.Mint("role@example.com", time.Hour)
		f.expect(want[0], "POST", home+"/collectors", object{"company": CompanyID, "name": "new"})
		f.expect(want[1], "PATCH", home+"/collectors/"+f.Planted().OldCollector.ID, object{"description": "x"})
	}
}

func TestIdentityBehaviours(t *testing.T) {
	f := behaving(t, Behaviour{MeWithoutCompany: true, BearerCannotMint: true, TokenPadding: 3000})
	equal(t, "company", f.get("/me")["company"], nil)
	f.expect(401, "GET", "/me/token", nil)
	between(t, "length of the claims", len(strings.Split(f.Token(), ".")[1]), 4000, 4200)
}
