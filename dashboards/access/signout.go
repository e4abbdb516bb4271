package access

import (
	"context"
	"errors"
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"net/url"
	"time"
)

const (
	// signedOutCookie makes the browser's next sign-in ask who is there, whatever the provider remembers.
	signedOutCookie = "wardcast_signed_out"
	// maxHint is the longest ID token that is put in an address. Servers refuse long ones.
	maxHint = 3500
)

func (s sessions) signOut(w http.ResponseWriter, r *http.Request) {
	session, err := s.endSession(r)
	if err != nil && !errors.Is(err, ErrUnknown) {
		refuseCaller(w, r, err)
		return
	}
	s.setCookie(w, r, sessionCookie, "", -time.Second)
	if s.provider != nil {
		s.setCookie(w, r, signedOutCookie, "1", 365*24*time.Hour)
	}
	if s.provider != nil && session.Parent == "" {
		address, err := s.provider.signOutAddress(r.Context(), session.IDToken)
		if err != nil {
			slog.Warn("cannot sign out at the identity provider; the next sign-in will ask who is there", "error", err)
		} else if address != "" {
			leaveFor(w, address)
			return
		}
	}
	http.Redirect(w, r, signInPath, http.StatusSeeOther)
}

// endSession deletes the request's session and returns it.
func (s sessions) endSession(r *http.Request) (record, error) {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return record{}, ErrUnknown
	}
	key := sessionKind.key(cookie.Value)
	session, err := s.read(r.Context(), key)
	if err != nil {
		return record{}, err
	}
	s.audit(With(r.Context(), session.Principal), "sign out", "", http.StatusOK)
	return session, s.bucket.Delete(r.Context(), key)
}

// leaveFor sends a browser to another site. It cannot be a redirect: the content
// security policy keeps a form, and the redirects that follow it, on this site.
func leaveFor(w http.ResponseWriter, address string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Refresh", "0; url="+address)
	fmt.Fprintf(w, `<!doctype html><html lang="en"><title>Signing out</title><a href="%s">Finish signing out</a></html>`, html.EscapeString(address))
}

// signOutAddress returns where a browser ends its session with the provider, or "" if there is no such place.
func (p *provider) signOutAddress(ctx context.Context, idToken string) (string, error) {
	if _, err := p.discover(ctx); err != nil {
		return "", err
	}
	var metadata struct {
		EndSession string `json:"end_session_endpoint"`
	}
	if err := p.found.Load().Claims(&metadata); err != nil || metadata.EndSession == "" {
		return "", err
	}
	address, err := url.Parse(metadata.EndSession)
	if err != nil || !private(metadata.EndSession) {
		return "", fmt.Errorf("its end_session_endpoint %q is not an https URL", metadata.EndSession)
	}
	query := address.Query()
	query.Set("client_id", p.ClientID)
	if idToken != "" && len(idToken) <= maxHint {
		query.Set("id_token_hint", idToken)
	}
	if p.SignedOutURL != "" {
		query.Set("post_logout_redirect_uri", p.SignedOutURL)
	}
	address.RawQuery = query.Encode()
	return address.String(), nil
}
