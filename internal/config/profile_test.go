package config

import (
	"os"
	"strings"
	"testing"
)

func TestProfilesEditedByHand(t *testing.T) {
	for text, problem := range map[string]string{
		"\ufeff{\"settings\":{\"lumics_read_only\":true,}} // mine\r\n": "",
		`{"settings":{"READONLY":"on"}}`:                                "nearest is READ_ONLY",
		`{"settings":{"TOKEN":"secret"}}`:                               `no setting "TOKEN"`,
		`{"credential":{"id":"a","store":"Keyring"}}`:                   `must be "keyring" or "file"`,
		`{"credential":{"id":"a"}}`:                                     `must be "keyring" or "file"`,
	} {
		folder := Folder(t.TempDir())
		whole := strings.Replace(text, "{", `{"version":1,"profiles":{"default":{`, 1) + "}}"
		if err := os.WriteFile(folder.ProfilesPath(), []byte(whole), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg, err := Load(Values{"CONFIG_DIR": string(folder)})
		if problem == "" && (err != nil || !cfg.ReadOnly) || problem != "" && (err == nil || !strings.Contains(err.Error(), problem)) {
			t.Errorf("%s: read-only %t, %v, want the problem %q", text, cfg.ReadOnly, err, problem)
		}
	}
}
