package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
	"golang.org/x/text/unicode/norm"

	"searchd/core"
	"searchd/host/internal/runtime"
	"searchd/plugins/mediatype"
)

// ErrDeclined is the error of a reader or a chunker that passes a file on to the next in line.
var ErrDeclined = errors.New("it declined the file")

const declineImport = "decline"

// A Route is a reader or a chunker to which a file is sent.
type Route struct {
	host *Host
	to   *declaration
}

// Routes lists the plugins whose Files or MediaTypes match a file, in the order of their turns:
// the declared ones by name, and then the built-in ones. A pattern is tried on the path as it is,
// and below its first folder, which is a label. Case does not matter. No module is read.
func (h *Host) Routes(path, mediaType string) []Route {
	path, mediaType = foldPath(path), mediatype.Essence(mediaType)
	name := path[strings.LastIndexByte(path, '/')+1:]
	_, belowLabel, labelled := strings.Cut(path, "/")
	return h.routesThat(func(d *declaration) bool {
		if d.lastInLine { // A pattern takes in all below a folder, and Apple Mail names one Inbox.mbox.
			return d.patterns.MatchPath(name, false)
		}
		return d.takesType(mediaType) || d.patterns.MatchPath(path, false) || labelled && d.patterns.MatchPath(belowLabel, false)
	})
}

// DeclaredRoutes lists all that are not built in.
func (h *Host) DeclaredRoutes() []Route {
	return h.routesThat(func(d *declaration) bool { return !d.lastInLine })
}

func (h *Host) routesThat(match func(*declaration) bool) (routes []Route) {
	h.mu.Lock()
	routed := h.routed
	h.mu.Unlock()
	for _, d := range routed {
		if match(d) {
			routes = append(routes, Route{h, d})
		}
	}
	return routes
}

// Name returns the plugin's.
func (r Route) Name() string { return r.to.name }

// Fingerprint changes with all that may change what the plugin makes of a file, its limits included.
func (r Route) Fingerprint() string {
	decl := r.to.Plugin
	decl.Secrets = nil
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	if r.to.readModule("plugin") == nil {
		decl.SHA256 = r.to.module.Digest
	}
	return fmt.Sprintf("%s %#v", r.to.name, decl)
}

// Reader returns the plugin if it is a reader, and nil if it is a chunker.
func (r Route) Reader(ctx context.Context) (*Reader, error) {
	p, err := r.plugin(ctx)
	if err != nil || p.Kind != readerKind {
		return nil, err
	}
	return &Reader{p}, nil
}

// Declines tries a chunker on a text, unless its module has no way to decline.
func (r Route) Declines(ctx context.Context, doc core.Document) (bool, error) {
	p, err := r.plugin(ctx)
	if err == nil {
		err = p.Load(ctx)
	}
	if err != nil || !p.Imports(declineImport) {
		return false, err
	}
	// Any other failure comes again when the text is written, with the scope's own tokens.
	_, err = chunker{p}.Chunk(ctx, doc)
	return errors.Is(err, ErrDeclined), ctx.Err()
}

func (r Route) plugin(ctx context.Context) (*runtime.Plugin, error) {
	if err := r.host.readModule(ctx, r.to); err != nil {
		return nil, err
	}
	kind, err := r.to.routedKind()
	if err != nil {
		return nil, err
	}
	return r.host.pluginOf(r.to, kind)
}

func (decl Plugin) isRouted() bool { return len(decl.Files)+len(decl.MediaTypes) > 0 }

// routedKind says whether a module that has been read is a reader or a chunker.
func (d *declaration) routedKind() (*runtime.Kind, error) {
	// Loading a module of no kind as a reader names what it lacks.
	kind := cmp.Or(kindOf(d.module), readerKind)
	if kind != readerKind && kind != chunkerKind {
		return nil, runtime.Failure(kind.Name, d.name, "files and media_types are for a reader or a chunker: remove them")
	}
	return kind, nil
}

func (d *declaration) takesType(essence string) bool {
	return slices.ContainsFunc(d.MediaTypes, func(wanted string) bool {
		if family, ok := strings.CutSuffix(wanted, "*"); ok {
			return strings.HasPrefix(essence, strings.ToLower(family))
		}
		return strings.EqualFold(wanted, essence)
	})
}

func routedAmong(all map[string]*declaration) (routed []*declaration) {
	for _, last := range []bool{false, true} {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if d := all[name]; d.isRouted() && d.lastInLine == last {
				routed = append(routed, d)
			}
		}
	}
	return routed
}

func foldPath(path string) string { return strings.ToLower(norm.NFC.String(path)) }

func compilePatterns(files []string) *gitignore.Matcher {
	m := gitignore.New("")
	for _, pattern := range files {
		m.AddPatterns([]byte(foldPath(pattern)), "")
	}
	return m
}

var mediaTypeForm = regexp.MustCompile(`^[\w.+-]+/([\w.+-]+|\*)$`)

func checkRoutes(name string, decl Plugin) error {
	if bad := compilePatterns(decl.Files).Errors(); len(bad) > 0 {
		return invalid("plugins.%s.files has %q: %s", name, bad[0].Pattern, bad[0].Message)
	}
	for _, mediaType := range decl.MediaTypes {
		if !mediaTypeForm.MatchString(mediaType) {
			return invalid(`plugins.%s.media_types has %q: give a type such as "application/pdf" or "image/*"`, name, mediaType)
		}
	}
	return nil
}
