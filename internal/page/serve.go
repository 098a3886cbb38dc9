package page

import (
	"embed"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
)

//go:embed assets
var assets embed.FS

func (p *Page) newRoutes() http.Handler {
	mux := http.NewServeMux()
	for route, file := range map[string]string{
		"{$}": "index.html", "page.css": "page.css", "page.js": "page.js", "nodes.js": "nodes.js", "dom.js": "dom.js", "details.js": "details.js",
	} {
		mux.HandleFunc("GET /"+route, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/"+file) })
	}
	mux.Handle("GET /api/overview", p.answer(p.overview))
	mux.Handle("GET /api/node", p.answer(p.node))
	mux.Handle("GET /api/pod", p.answer(p.pod))
	mux.Handle("GET /api/group", p.answer(p.group))
	return mux
}

// ServeHTTP implements http.Handler.
func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if rebound(r) {
		http.Error(w, "davit's status page is on loopback, and answers only to localhost or an IP address", http.StatusForbidden)
		return
	}
	header := w.Header()
	header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	p.routes.ServeHTTP(w, r)
}

// rebound reports whether a request reached loopback under someone else's host name. Any web site could otherwise
// point its name at 127.0.0.1 and read the page through a user's port-forward.
func rebound(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	return ok && local.IP.IsLoopback() && host != "localhost" && !strings.HasSuffix(host, ".localhost") && net.ParseIP(host) == nil
}

// answer serves a view as JSON, unless the browser has the view of this record already.
func (p *Page) answer(view func(record, url.Values) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		last := p.read()
		tag := fmt.Sprintf(`"%x-%d"`, p.born, last.version)
		if r.Header.Get("If-None-Match") == tag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		data, err := view(last, r.URL.Query())
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		w.Header().Set("ETag", tag)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(data) // it fails only when the browser has gone
	}
}
