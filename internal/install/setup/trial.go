package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/version"
	"github.com/lumics-mcp/lumics-mcp/internal/base/words"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

// trialTime is how long desktop clients wait for a server to start.
const trialTime = time.Minute

// ErrNoStart marks an entry that did not get as far as listing its tools.
var ErrNoStart = errors.New("it does not start")

// Try starts an entry as a client would, without this shell's settings, calls get_me, and counts the tools.
func Try(ctx context.Context, entry clients.Entry) (listed int, err error) {
	ctx, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, entry.Command, entry.Args...)
	cmd.Stderr = &stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, config.Prefix) })
	for name, value := range entry.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "lumics-mcp setup", Version: version.String()}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		if cmd.ProcessState != nil && stderr.Len() > 0 {
			return 0, fmt.Errorf("%w: %s", ErrNoStart, words.Clip(strings.TrimSpace(stderr.String()), 300))
		}
		return 0, fmt.Errorf("%w: %w", ErrNoStart, err)
	}
	defer session.Close()
	list, err := session.ListTools(ctx, nil)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", ErrNoStart, err)
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tools.Prefix + "get_me"})
	if err != nil {
		return 0, err
	}
	for _, content := range result.Content {
		if text, isText := content.(*mcp.TextContent); isText && result.IsError {
			return 0, errors.New(text.Text)
		}
	}
	return len(list.Tools), nil
}
