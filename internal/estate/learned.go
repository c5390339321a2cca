package estate

import (
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/lumics-mcp/lumics-mcp/internal/base/disk"
	"github.com/lumics-mcp/lumics-mcp/internal/base/role"
)

func (c *Company) learnedPath(topic string) string {
	key := sha256.Sum256([]byte(c.estate.cfg.BaseURL + " " + c.id + " " + topic))
	return c.estate.cfg.ConfigDir.Path("learned", fmt.Sprintf("%x.json", key[:12]))
}

// Learned returns what was kept about this tenant under a topic, or nil.
func (c *Company) Learned(topic string) []byte {
	if kept, found := c.estate.learned.Load([2]string{c.id, topic}); found {
		return kept.([]byte)
	}
	kept, _ := os.ReadFile(c.learnedPath(topic)) // What cannot be read is learned again.
	return kept
}

// Learn keeps something about this tenant. If the config folder cannot be written, it lasts as long as this process.
func (c *Company) Learn(topic string, content []byte) {
	c.estate.learned.Store([2]string{c.id, topic}, content)
	if path := c.learnedPath(topic); path != "" {
		_ = disk.WritePrivate(path, content)
	}
}

// MetricRoles are the user's own meanings of metric names.
func (c *Company) MetricRoles() role.Overrides { return c.estate.cfg.MetricRoles }
