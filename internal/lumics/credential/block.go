package credential

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// Block is a note on disk that an account must not be tried with a password.
// Clients start a new server for each window or chat, and each would otherwise try once.
// Keeping it is best effort: if the note cannot be written, the process still remembers.
type Block struct{ path, account string }

// BlockFor returns an account's block. Without a folder, it remembers nothing.
func BlockFor(folder config.Folder, baseURL, username string) Block {
	if folder == "" {
		return Block{}
	}
	account := baseURL + " " + strings.ToLower(username)
	sum := sha256.Sum256([]byte(account))
	return Block{folder.Path("refused", hex.EncodeToString(sum[:8])), account}
}

// fingerprint tells a changed password from the same one. At two bytes, it cannot give the password away.
func (b Block) fingerprint(password string) string {
	sum, _ := pbkdf2.Key(sha256.New, password, []byte(b.account), 100_000, sha256.Size) // These sizes are valid.
	return hex.EncodeToString(sum[:2])
}

// Reason says why a password must not be tried, or is empty.
func (b Block) Reason(password string) string {
	note, _ := os.ReadFile(b.path)
	if fingerprint, reason, found := strings.Cut(string(note), " "); found && fingerprint == b.fingerprint(password) {
		return reason
	}
	return ""
}

// Set blocks a password.
func (b Block) Set(password, reason string) {
	if b.path != "" {
		_ = disk.WritePrivate(b.path, []byte(b.fingerprint(password)+" "+reason))
	}
}

// Clear lifts the block.
func (b Block) Clear() { _ = os.Remove(b.path) }
