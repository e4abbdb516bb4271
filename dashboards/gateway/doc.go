// Package gateway is the only way from the API and the pages to the pipeline and the store.
//
// It has one type for each subject, such as [Stays] and [Alerts]. Their methods
// check the role and wards of the context's principal and write the audit trail,
// and their fields are unexported, so a route cannot skip either step.
// [Status] gives the HTTP status of any error that they return.
//
// A new operation is a method of its subject's type, or of a new type that is a
// field of [Gateway]. A test calls every such method without a role, and expects a refusal.
package gateway
