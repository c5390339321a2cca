package config

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
)

// DefaultProfile is the profile that is used when none is named.
const DefaultProfile = "default"

const (
	profilesVersion  = 1
	maxProfilesBytes = 1 << 20
)

// Store is where a credential's secret is kept.
type Store string

const (
	Keyring Store = "keyring"
	File    Store = "file"
)

// Credential says where to find a profile's secret, and holds none itself.
type Credential struct {
	// ID is new for each secret, which is how a running server notices a login.
	ID    string `json:"id"`
	Store Store  `json:"store"`
	// BaseURL is the only address that the secret may be sent to.
	BaseURL  string `json:"baseUrl"`
	Username string `json:"username,omitempty"`
	// StaySignedIn means that the secret is the password, not a token.
	StaySignedIn bool `json:"staySignedIn,omitempty"`
}

// Profile is saved settings and a credential.
type Profile struct {
	Settings   Values     `json:"settings"`
	Credential Credential `json:"credential,omitzero"`
	// Clients are those that setup gave an entry, so that doctor notices a lost one.
	Clients []string `json:"clients,omitempty"`
}

type profilesFile struct {
	Version  int                `json:"version"`
	Profiles map[string]Profile `json:"profiles"`
}

// Folder is the config folder. It is empty when the OS names none.
type Folder string

// DefaultFolder is ours in the OS's config folder.
func DefaultFolder() Folder {
	base, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return Folder(filepath.Join(base, "lumics-mcp"))
}

func (f Folder) Path(elements ...string) string {
	return filepath.Join(append([]string{string(f)}, elements...)...)
}

// ErrNoFolder means that nothing can be saved.
var ErrNoFolder = errors.New("this account has no config folder: set LUMICS_CONFIG_DIR to a folder that it may write")

func (f Folder) ProfilesPath() string { return f.Path("profiles.json") }

// Profiles reads every profile. A missing or empty file has none.
func (f Folder) Profiles() (map[string]Profile, error) {
	file := profilesFile{Profiles: map[string]Profile{}}
	if f == "" {
		return file.Profiles, nil
	}
	text, err := disk.ReadText(f.ProfilesPath(), maxProfilesBytes)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(text)) == 0 {
		return file.Profiles, nil
	}
	if err == nil {
		text, err = hujson.Standardize(append(text, '\n'))
	}
	if version := gjson.GetBytes(text, "version").Int(); err == nil && version > profilesVersion {
		return nil, fmt.Errorf("%s has format %d, from a newer lumics-mcp: upgrade this one", f.ProfilesPath(), version)
	}
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&file)
	}
	for name, profile := range file.Profiles {
		if saved := profile.Credential; err == nil && saved.ID != "" && saved.Store != Keyring && saved.Store != File {
			err = fmt.Errorf("the store of the profile %.40q must be %q or %q", name, Keyring, File)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read (%w): correct it, or move it away and run lumics-mcp setup", f.ProfilesPath(), err)
	}
	if file.Profiles == nil {
		return map[string]Profile{}, nil
	}
	return file.Profiles, nil
}

// Update changes one profile, creating it if need be, and returns it as it was.
func (f Folder) Update(ctx context.Context, name string, change func(*Profile)) (before Profile, err error) {
	err = f.rewrite(ctx, func(profiles map[string]Profile) {
		before = profiles[name]
		after := Profile{Settings: before.Settings.With(), Credential: before.Credential, Clients: slices.Clone(before.Clients)}
		change(&after)
		profiles[name] = after
	})
	return before, err
}

// Remove forgets a profile. Its secret is for the caller to delete.
func (f Folder) Remove(ctx context.Context, name string) error {
	return f.rewrite(ctx, func(profiles map[string]Profile) { delete(profiles, name) })
}

func (f Folder) rewrite(ctx context.Context, change func(map[string]Profile)) error {
	if f == "" {
		return ErrNoFolder
	}
	unlock, err := disk.Lock(ctx, f.Path("profiles.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	profiles, err := f.Profiles()
	if err != nil {
		return err
	}
	change(profiles)
	text, err := json.MarshalIndent(profilesFile{profilesVersion, profiles}, "", "  ")
	if err != nil {
		return err
	}
	return disk.WritePrivate(f.ProfilesPath(), append(text, '\n'))
}

// UnmarshalJSON reads a profile's settings as a person may have edited them:
// numbers and booleans unquoted, and names with their prefix.
func (v *Values) UnmarshalJSON(object []byte) error {
	*v = Values{}
	parsed := gjson.ParseBytes(object)
	if parsed.Type != gjson.Null && !parsed.IsObject() {
		return errors.New("settings must be an object of names and values")
	}
	for key, value := range parsed.Map() {
		name := strings.TrimPrefix(strings.ToUpper(key), Prefix)
		if !slices.Contains(ProfileSettings(), name) {
			return fmt.Errorf("a profile has no setting %.40q; the nearest is %s", key, words.Nearest(name, ProfileSettings(), 1)[0])
		}
		(*v)[name] = value.String()
	}
	return nil
}

// ProfileSettings names the settings that a profile may hold. Desktop clients start profiles, so HTTP's are not among them.
func ProfileSettings() (names []string) {
	for _, setting := range commonSettings {
		if !setting.Secret && !slices.Contains([]string{"USERNAME", "PROFILE", "CONFIG_DIR"}, setting.Name) {
			names = append(names, setting.Name)
		}
	}
	return names
}

// A client's entry is named lumics-NAME, and some clients refuse underscores and long names.
var profileName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,23}$`)

func parseProfile(value string) (string, error) {
	value = strings.ToLower(value)
	if !profileName.MatchString(value) {
		return "", errors.New("(--profile) must be up to 24 letters, digits and hyphens, such as acme-prod")
	}
	return value, nil
}

func parseFolder(value string) (Folder, error) {
	path, err := ParsePath(value)
	return Folder(path), err
}

// Load is Parse, with the profile supplying what the sources leave unset. When the
// sources hold a credential, a profile is loaded only if they name one.
func Load(sources ...Values) (Config, error) {
	cfg, err := Parse(sources...)
	if err != nil {
		return cfg, err
	}
	if cfg.ConfigDir == "" {
		cfg.ConfigDir = DefaultFolder()
	}
	named := slices.ContainsFunc(sources, func(v Values) bool { return v.Get("PROFILE") != "" })
	ownCredential := cfg.Demo || cfg.Token != "" || cfg.Username != "" || cfg.Password != ""
	if ownCredential && !named {
		return cfg, nil
	}
	profiles, err := cfg.ConfigDir.Profiles()
	if err != nil {
		return cfg, err
	}
	profile, found := profiles[cfg.Profile]
	if !found && ownCredential && cfg.Profile != DefaultProfile {
		return cfg, fmt.Errorf("LUMICS_PROFILE (--profile) names %s, which %s does not have: run lumics-mcp setup --profile %[1]s", cfg.Profile, cfg.ConfigDir.ProfilesPath())
	}
	if ownCredential {
		delete(profile.Settings, "DEMO")
	}
	if cfg, err = Parse(slices.Concat(sources, []Values{profile.Settings, {"CONFIG_DIR": string(cfg.ConfigDir)}})...); err != nil {
		return cfg, fmt.Errorf("in the profile %s: %w", cfg.Profile, err)
	}
	return cfg, nil
}

// Command writes a command of ours as it must be typed to reach this profile.
func (c Config) Command(name string) string {
	command := "lumics-mcp " + name
	if c.Profile != DefaultProfile {
		command += " --profile " + c.Profile
	}
	if c.ConfigDir != "" && c.ConfigDir != DefaultFolder() {
		command += " --config-dir " + shellWord(string(c.ConfigDir))
	}
	return command
}

var plainWord = regexp.MustCompile(`^[\w./:\\-]+$`)

func shellWord(text string) string {
	switch {
	case plainWord.MatchString(text):
		return text
	case filepath.Separator == '\\':
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
