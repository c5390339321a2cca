package credential

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

func TestSignInIsSharedAndRenewedBeforeExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mints int
		var outage error
		source := &SignIn{Mint: func(_ context.Context, _, _ string, lifetime time.Duration) (string, time.Duration, error) {
			time.Sleep(time.Second)
			if outage != nil {
				return "", 0, outage
			}
			mints++
			return fmt.Sprint("token", mints), lifetime, nil
		}}
		after := func(wait time.Duration, want string) {
			time.Sleep(wait)
			var calls sync.WaitGroup
			for range 8 {
				calls.Go(func() {
					if got, err := source.Token(t.Context()); got != want || (err == nil) != (want != "") {
						t.Errorf("after %s: got %q, %v, want %q", wait, got, err, want)
					}
				})
			}
			calls.Wait()
		}
		after(0, "token1")
		after(40*time.Minute, "token1")
		after(10*time.Minute, "token2")
		_ = source.Refused(t.Context(), "token1")
		after(0, "token2")
		outage = fault.New(fault.NetworkError, "Down.")
		after(50*time.Minute, "token2")
		after(11*time.Minute, "")
		outage = nil
		after(0, "token3")
	})
}

func TestARefusedTokenIsNotHandedBack(t *testing.T) {
	var mints, repeats atomic.Int64
	source := &SignIn{Mint: func(context.Context, string, string, time.Duration) (string, time.Duration, error) {
		return fmt.Sprint(mints.Add(1)), time.Hour, nil
	}}
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			for range 2000 {
				refused, _ := source.Token(t.Context())
				_ = source.Refused(t.Context(), refused)
				if next, _ := source.Token(t.Context()); next == refused {
					repeats.Add(1)
				}
			}
		})
	}
	calls.Wait()
	if repeats.Load() > 0 {
		t.Errorf("a refused token came back %d times", repeats.Load())
	}
}

func TestARefusalOutlivesACancelledCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries int
		source := &SignIn{Mint: func(context.Context, string, string, time.Duration) (string, time.Duration, error) {
			tries++
			time.Sleep(time.Minute)
			return "", 0, fault.New(fault.Unauthorized, "Refused.")
		}}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, _ = source.Token(ctx)
		time.Sleep(time.Hour)
		if _, err := source.Token(t.Context()); !fault.Is(err, fault.Unauthorized) || tries != 1 {
			t.Errorf("got %v after %d tries", err, tries)
		}
	})
}

func TestVault(t *testing.T) {
	keyring.MockInit()
	vault := Vault{config.Folder(t.TempDir()), "default"}
	for _, store := range []config.Store{config.Keyring, config.File} {
		saved := config.Credential{ID: "a", Store: store, BaseURL: "http://127.0.0.1:1"}
		moved := config.Credential{ID: "a", Store: store, BaseURL: "http://127.0.0.1:2"}
		if err := vault.Save(t.Context(), saved, current); err != nil {
			t.Fatal(err)
		}
		if got, err := vault.Load(t.Context(), saved); got != current {
			t.Errorf("%s gave %q, %v", store, got, err)
		}
		if _, err := vault.Load(t.Context(), moved); err == nil {
			t.Errorf("%s gave the secret for another address", store)
		}
		if err := errors.Join(vault.Delete(t.Context(), saved), vault.Delete(t.Context(), saved)); err != nil {
			t.Error(err)
		}
		if _, err := vault.Load(t.Context(), saved); !errors.Is(err, errNoSecret) {
			t.Errorf("%s, once deleted, gave %v", store, err)
		}
	}
	if vault.Save(t.Context(), config.Credential{ID: "b", Store: config.File, StaySignedIn: true}, "password") == nil {
		t.Error("a password was kept in a file")
	}
	keyring.MockInitWithError(keyring.ErrSetDataTooBig)
	if err := vault.Save(t.Context(), config.Credential{ID: "c", Store: config.Keyring}, current); !errors.Is(err, ErrKeyring) || !strings.Contains(err.Error(), "too long") {
		t.Errorf("a long secret gave %v", err)
	}
}

func TestALockedAccountIsLeftAloneByTheNextProcess(t *testing.T) {
	folder := config.Folder(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		start := func(password string, want int) {
			source := &SignIn{Password: password, Block: BlockFor(folder, "url", "ann"), Mint: func(context.Context, string, string, time.Duration) (string, time.Duration, error) {
				tries++
				return "", 0, &fault.Error{Code: fault.Unauthorized, Message: "It is locked.", Status: 423}
			}}
			if _, err := source.Token(t.Context()); tries != want || !strings.Contains(fmt.Sprint(err), "It is locked.") {
				t.Errorf("%d tries, want %d: %v", tries, want, err)
			}
		}
		start("a", 1)
		start("a", 1)
		time.Sleep(29 * time.Minute)
		start("b", 1)
		time.Sleep(2 * time.Minute)
		start("a", 2)
	})
}
