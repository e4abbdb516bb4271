// Package gateway answers the questions, and carries out the requests, of someone
// who has signed in. The API and the pages are two faces of it.
//
// Each method of [Desk] checks the role and wards of the context's principal,
// and writes the audit trail, so that neither can be forgotten by a route.
// [Status] gives the HTTP status of any error that it returns.
package gateway
