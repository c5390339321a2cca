// Package console is the web console: pages rendered on the server, for one person on loopback.
//
// Another package extends it between New and Serve, and is wired in by cli/consolecli:
//
//	c.AddStatic("chat", files) // Serves files at /static/chat/.
//	c.AddPage(console.Page{Path: "/chat", Title: "Chat", Order: 20, Scripts: []string{"/static/chat/chat.js"}, Body: page})
//	c.Handle("POST /chat/send", send)
//	c.AddSettings(console.Section{ID: "keys", Title: "Provider keys", Body: keys})
//	c.OnSwitch(func(now *console.Profile) { clear() })
//
// Every route is behind the guards of guard.go, so a handler needs no token of its own; one that changes
// anything must not be a GET. Only static/session.js reaches a route, so an image or a download must be fetched with it.
// The content policy allows our own scripts and stylesheets, and images from us or in data: and blob: addresses. It allows no inline script, style element or style attribute.
// static/console.css has the shared classes, and static/console.js the attributes that load and post fragments.
package console

import (
	"context"
	"errors"
	"html/template"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

type Options struct {
	// Port is on 127.0.0.1. 0 picks a free one.
	Port int
	// Folder is the user's config folder. A demo profile's own is a temporary one.
	Folder config.Folder
	// First names the profile to start on.
	First string
	Host  Host
}

type Console struct {
	options  Options
	listener net.Listener
	guard    *guard
	uploads  uploads
	// public has what holds nothing of the user's: the static files, and the empty page.
	public, mux *http.ServeMux
	pages       []Page
	sections    []Section
	onSwitch    []func(*Profile)

	// beyondDemo means that a profile other than the demo has been in use.
	beyondDemo atomic.Bool

	mu      sync.Mutex
	current *Profile
	opened  map[string]*Profile
	// retired are those that were removed or replaced.
	retired []*Profile
}

// Body gives the markup of a page or section, from html/template. Its error is shown in its place.
type Body func(*http.Request) (template.HTML, error)

// Page is an entry in the navigation, and what it shows. Its Body starts with an h1.
type Page struct {
	Path, Title string
	// Order places it in the navigation. Home has 10, Reports 16, Changes 30, Health 40 and Settings 50.
	Order int
	// OfOneCompany has a provider choose one first.
	OfOneCompany bool
	// Scripts, which load as modules, and Styles are paths under /static/.
	Scripts, Styles []string
	Body            Body
}

// Section is a card on the Settings page, at /settings#ID. The console writes its heading.
type Section struct {
	ID, Title string
	Scripts   []string
	Body      Body
}

// New listens, and opens the first profile. The caller must Close it.
func New(options Options) (*Console, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(options.Port)))
	if err != nil {
		return nil, err
	}
	c := &Console{options: options, listener: listener, uploads: newUploads(), guard: newGuard(listener.Addr().(*net.TCPAddr).Port), public: http.NewServeMux(), mux: http.NewServeMux(), opened: map[string]*Profile{}}
	if err := c.Switch(options.First); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	c.route()
	return c, nil
}

// Folder is the user's config folder, whichever profile is in use.
func (c *Console) Folder() config.Folder { return c.options.Folder }

// URL is the console's address, with no path.
func (c *Console) URL() string { return "http://" + c.listener.Addr().String() }

// Link returns a new address that lets one browser in, once. It replaces any that is unused.
func (c *Console) Link() string { return c.URL() + c.guard.newLink() }

// Handle adds a route, with a pattern of http.ServeMux.
func (c *Console) Handle(pattern string, handler http.HandlerFunc) { c.mux.Handle(pattern, handler) }

func (c *Console) AddPage(page Page) {
	c.pages = append(c.pages, page)
	pattern := "GET " + page.Path
	if page.Path == "/" {
		pattern += "{$}"
	}
	c.Handle(pattern, func(w http.ResponseWriter, r *http.Request) { c.show(w, r, page) })
}

// AddStatic serves files at /static/name/, to anyone on this machine.
func (c *Console) AddStatic(name string, files fs.FS) {
	c.public.Handle("GET /static/"+name+"/", http.StripPrefix("/static/"+name, http.FileServerFS(files)))
}

func (c *Console) AddSettings(section Section) { c.sections = append(c.sections, section) }

// OnSwitch has notify called after each change of the profile in use.
func (c *Console) OnSwitch(notify func(now *Profile)) { c.onSwitch = append(c.onSwitch, notify) }

// Serve answers until ctx ends, which also ends every request's context.
func (c *Console) Serve(ctx context.Context) error {
	server := &http.Server{Handler: c.guard.before(c.public, c.unlessSwitched(c.withViewer(c.mux))), ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	var tending sync.WaitGroup
	defer tending.Wait()
	ctx, end := context.WithCancel(ctx)
	defer end()
	tending.Go(func() { c.keepTendingAll(ctx) })
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(c.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// A write under way gets a moment to reach the journal. A browser's spare connection would be waited for in vain.
	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer stop()
	_ = server.Shutdown(grace)
	return server.Close()
}

// Close stops listening, and closes every profile that was opened.
func (c *Console) Close() {
	_ = c.listener.Close()              // Serve has closed it, if it ran.
	_ = os.RemoveAll(string(c.uploads)) // The system clears what stays.
	c.mu.Lock()
	defer c.mu.Unlock()
	all := slices.AppendSeq(c.retired, maps.Values(c.opened))
	// Profiles share journals, which the first Close closes.
	for _, profile := range all {
		profile.Env.Changes.Jobs.Close()
	}
	for _, profile := range all {
		profile.Close()
	}
}
