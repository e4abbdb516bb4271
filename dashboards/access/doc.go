// Package access decides who is asking and what they may do.
//
// Programs present a token. People sign in through an OpenID Connect provider,
// or with a token, and then carry a session cookie. Either way a request gets a
// [Principal], whose [Role] grants a fixed set of rights. Tokens and sessions
// are kept only as hashes, in a [Bucket] that all processes share.
package access
