// Package consolecli is the command lumics-console and its wiring. It is apart from cli so that lumics-mcp links none of it.
package consolecli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/base/version"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/console/chat"
)

func Command() *cobra.Command {
	var demo, noBrowser bool
	var profile, configDir string
	var port uint16
	cmd := &cobra.Command{
		Use:   "lumics-console",
		Short: "See and operate Lumics in a browser on this machine",
		Long:  "lumics-console serves a web console on this machine, with the profiles of lumics-mcp.\nTo see it work without an account: lumics-console --demo",
		Args:  cobra.NoArgs, Version: version.String(), SilenceUsage: true, SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			given := config.Environment()
			for name, value := range map[string]string{"PROFILE": profile, "CONFIG_DIR": configDir, "DEMO": map[bool]string{true: "on"}[demo]} {
				if value != "" {
					given[name] = value
				}
			}
			c, err := Open(given, int(port), cmd.ErrOrStderr(), time.Now)
			if _, listening := errors.AsType[*net.OpError](err); listening {
				return fmt.Errorf("%w: give another --port, or none for a free one", err)
			} else if err != nil {
				return err
			}
			defer c.Close()
			link := c.Link()
			fmt.Fprintf(cmd.OutOrStdout(), "The Lumics console is at this link, which works once:\n\n  %s\n\nPress Enter for a new link, or Ctrl-C to stop.\n", link)
			if !noBrowser {
				go openBrowser(link, cmd.ErrOrStderr())
			}
			go func() {
				for lines := bufio.NewScanner(cmd.InOrStdin()); lines.Scan(); {
					fmt.Fprintf(cmd.OutOrStdout(), "  %s\n", c.Link())
				}
			}()
			return c.Serve(cmd.Context())
		},
	}
	cmd.SetVersionTemplate("lumics-console {{.Version}}\n")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return fmt.Errorf("%w; see lumics-console --help", err) })
	cmd.Flags().BoolVar(&demo, "demo", false, "use the built-in simulated tenant instead of Lumics")
	cmd.Flags().StringVar(&profile, "profile", "", `the saved profile to start on (default "default")`)
	cmd.Flags().StringVar(&configDir, "config-dir", "", "the folder of what is saved (default: the OS's)")
	cmd.Flags().Uint16Var(&port, "port", 0, "the port to listen on, at 127.0.0.1 (default: a free one)")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "print the link without opening it")
	return cmd
}

func openBrowser(link string, stderr io.Writer) {
	browser.Stdout, browser.Stderr = io.Discard, io.Discard
	if err := browser.OpenURL(link); err != nil {
		fmt.Fprintln(stderr, "No browser could be opened: copy the link into one.")
	}
}

// Open wires a console together. given is the environment, with the flags on top.
func Open(given config.Values, port int, stderr io.Writer, now func() time.Time) (*console.Console, error) {
	h, err := newHost(given, stderr, now)
	if err != nil {
		return nil, err
	}
	c, err := console.New(console.Options{Port: port, Folder: h.folder, First: h.first, Host: h})
	if err != nil {
		return nil, err
	}
	chat.AddTo(c)
	return c, nil
}
