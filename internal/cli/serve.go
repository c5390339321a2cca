package cli

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/lumics-mcp/lumics-mcp/internal/base/files"
	"github.com/lumics-mcp/lumics-mcp/internal/base/version"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
	"github.com/lumics-mcp/lumics-mcp/internal/estate"
	"github.com/lumics-mcp/lumics-mcp/internal/lumics/credential"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/httpserver"
	"github.com/lumics-mcp/lumics-mcp/internal/serve/mcpserver"
	"github.com/lumics-mcp/lumics-mcp/internal/tools"
)

func serve(cmd *cobra.Command, flags globalFlags) error {
	var a *App
	cfg, err := flags.settings(nil)
	if err == nil {
		a, err = Open(cfg, cmd.ErrOrStderr(), time.Now)
	}
	if err != nil && cfg.Surface == config.Extension {
		// Of an extension that exits, its host says only that it disconnected.
		fmt.Fprintln(cmd.ErrOrStderr(), "lumics-mcp:", err)
		return mcpserver.ServeStdio(cmd.Context(), mcpserver.Halted(cfg.Reword(err.Error())+". The user can mend that in "+config.FormPlace+"."), cmd.InOrStdin(), cmd.OutOrStdout())
	} else if err != nil {
		return err
	}
	defer a.Close()
	log := a.log.With("version", version.String(), "mode", tools.Mode(cfg), "tools", len(tools.Listed(cfg)), "demo", cfg.Demo)
	a.KeepTending()
	a.KeepReading()
	if cfg.Transport == config.Stdio {
		log.Info("serving on stdio")
		return mcpserver.ServeStdio(cmd.Context(), a.Server(), cmd.InOrStdin(), cmd.OutOrStdout())
	}
	server, err := a.HTTPServer(cmd.Context(), httpserver.DefaultLimits)
	if err != nil {
		return err
	}
	if !cfg.HTTP.ClientTokens && a.source.Status(cmd.Context()).Origin == credential.NoOrigin {
		log.Warn("every call will fail, since there is no Lumics credential: set LUMICS_TOKEN, or LUMICS_USERNAME and LUMICS_PASSWORD")
	}
	if cfg.HTTP.Resource != "" && !strings.HasSuffix(strings.TrimSuffix(cfg.HTTP.Resource, "/"), "/mcp") {
		log.Warn("LUMICS_HTTP_RESOURCE does not end in /mcp, where this server answers: add that, unless a proxy rewrites the path")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cfg.HTTP.Host, strconv.Itoa(cfg.HTTP.Port)))
	if err != nil {
		return fmt.Errorf("%w: change LUMICS_HTTP_PORT or LUMICS_HTTP_HOST", err)
	}
	log.Info("serving on HTTP", "url", "http://"+listener.Addr().String()+"/mcp", "oauth", cfg.HTTP.Issuer != "", "clientTokens", cfg.HTTP.ClientTokens)
	return server.Serve(cmd.Context(), listener)
}

// KeepTending has the app start and end maintenance windows until it is closed. With only its callers' tokens, it cannot.
func (a *App) KeepTending() {
	if !a.env.Config.HTTP.ClientTokens || a.env.Config.Transport == config.Stdio {
		a.env.Changes.KeepTending(a.env.Config, func(err error) { a.log.Warn("a maintenance window is not as it should be", "cause", err) })
	}
}

func (a *App) HTTPServer(ctx context.Context, limits httpserver.Limits) (*httpserver.Server, error) {
	return httpserver.New(ctx, a.env.Config, limits, a.endpoint.Transport(), a.serverFor, a.log)
}

// serverFor gives a caller an estate of their own, and so their own share of concurrent requests.
func (a *App) serverFor(ctx context.Context, caller httpserver.Identity) (_ *mcp.Server, lumicsUser string, _ error) {
	env, source := a.env, a.source
	env.Config.Transport, env.Config.LacksWriteScope = config.StreamableHTTP, !caller.MayWrite
	if env.Config.HTTP.ClientTokens {
		env.Config.Token = caller.LumicsToken
		source = credential.Fixed{Value: caller.LumicsToken, Origin: httpserver.TokenHeader, Remedy: "Send a new Lumics token in " + httpserver.TokenHeader + ".", Now: a.env.Estate.Now}
	}
	env.Estate, env.Changes.Writer = estate.NewWritable(env.Config, a.endpoint, source, a.cache, a.env.Estate.Now)
	env.Estate.KeepCopies(a.keeper)
	env.Changes.Estate = env.Estate
	relyOnSchedules(&env)
	env.Changes.Caller = caller.Subject
	env.Changes.Private = env.Config.HTTP.ClientTokens || env.Config.HTTP.Issuer != ""
	if env.Config.HTTP.ClientTokens {
		user, err := env.Estate.User(ctx)
		if err != nil {
			return nil, "", err
		}
		lumicsUser = user.ID()
	}
	env.Files, env.Outbox = files.Folder{}, a.held.Outbox(caller.Person(lumicsUser))
	return mcpserver.New(env, a.log), lumicsUser, nil
}
