package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/api"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/internal/sheet"
)

type adminCommands struct {
	Token struct {
		Create tokenCreateCommand `cmd:"" help:"Make a token, and print it this once."`
		List   tokenListCommand   `cmd:"" help:"List the tokens in force."`
		Revoke tokenRevokeCommand `cmd:"" help:"End a token, or all tokens and sessions under a name."`
	} `cmd:"" help:"Manage a running service's tokens."`
	Model   modelCommands `cmd:"" help:"Compare, promote or change a running service's models."`
	Patient struct {
		Export patientExportCommand `cmd:"" help:"Print all that is stored about a patient, as JSON."`
		Erase  patientEraseCommand  `cmd:"" help:"Erase a patient, all but the audit trail."`
	} `cmd:"" help:"Export or erase one patient's record."`
	Audit auditCommand `cmd:"" help:"Print who viewed or changed what, newest first, as CSV."`
}

type tokenCreateCommand struct {
	client.Client
	Name string      `arg:"" help:"Who or what holds it, for the audit trail."`
	Role access.Role `required:"" enum:"feed,planner,clinician,admin" help:"One of ${enum}."`
	Ward []string    `help:"A clinician's wards, or '*' for all."`
	For  string      `placeholder:"90d" help:"How long it lasts. The default is until it is revoked."`
}

func (c *tokenCreateCommand) Run(ctx context.Context) error {
	var made api.NewToken
	request := api.TokenRequest{Principal: access.Principal{Name: c.Name, Role: c.Role, Wards: c.Ward}, For: c.For}
	if err := c.Post(ctx, "/tokens", request, &made); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Token %s cannot be shown again.\n", made.ID)
	c.warnOfEmptyWards(ctx)
	_, err := fmt.Println(made.Secret)
	return err
}

// warnOfEmptyWards catches a misspelt ward, whose clinicians would see an empty board.
func (c *tokenCreateCommand) warnOfEmptyWards(ctx context.Context) {
	var list api.WardList
	if len(c.Ward) == 0 || c.Get(ctx, "/wards", &list) != nil {
		return
	}
	known := []string{access.EveryWard}
	for _, ward := range list.Wards {
		known = append(known, ward.Name)
	}
	for _, ward := range c.Ward {
		if !slices.Contains(known, ward) {
			fmt.Fprintf(os.Stderr, "No ward is named %q so far; the names are %q.\n", ward, known[1:])
		}
	}
}

type tokenListCommand struct{ client.Client }

func (c *tokenListCommand) Run(ctx context.Context) error {
	var list api.TokenList
	if err := c.Get(ctx, "/tokens", &list); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tROLE\tWARDS\tCREATED\tEXPIRES")
	for _, t := range list.Tokens {
		expires := "never"
		if !t.Expires.IsZero() {
			expires = t.Expires.Format(time.RFC3339)
		}
		wards := cmp.Or(strings.Join(t.Wards, ","), "-")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", t.ID, t.Name, t.Role, wards, t.Created.Format(time.RFC3339), expires)
	}
	return table.Flush()
}

type tokenRevokeCommand struct {
	client.Client
	ID string `arg:"" name:"id-or-name" help:"As token list or audit shows it."`
}

func (c *tokenRevokeCommand) Run(ctx context.Context) error {
	return c.Do(ctx, http.MethodDelete, client.Path(nil, "tokens", c.ID), "", nil, nil)
}

type configReloadCommand struct{ client.Client }

func (c *configReloadCommand) Run(ctx context.Context) error {
	var done gateway.Reload
	if err := c.Post(ctx, "/configuration/reload", nil, &done); err != nil {
		return err
	}
	_, err := fmt.Println(done)
	return err
}

// printAnswer prints the JSON at a path, indented.
func printAnswer(ctx context.Context, service client.Client, path string) error {
	var answer jsontext.Value
	if err := service.Get(ctx, path, &answer); err != nil {
		return err
	}
	return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), answer)
}

type patientExportCommand struct {
	client.Client
	ID string `arg:"" help:"Any of the patient's ids."`
}

func (c *patientExportCommand) Run(ctx context.Context) error {
	return printAnswer(ctx, c.Client, client.Path(nil, "patients", c.ID))
}

type patientEraseCommand struct {
	client.Client
	ID  string `arg:"" help:"Any of the patient's ids."`
	Yes bool   `help:"Confirm. An open stay is erased too, and is no longer watched."`
}

func (c *patientEraseCommand) Run(ctx context.Context) error {
	if !c.Yes {
		return errors.New("an erasure cannot be undone; add --yes to go ahead")
	}
	return c.Do(ctx, http.MethodDelete, client.Path(nil, "patients", c.ID), "", nil, nil)
}

type auditCommand struct {
	client.Client
	Who     string        `help:"Only this person or token name."`
	Action  string        `help:"Only this action, such as 'view stay'."`
	Patient string        `help:"Only this patient."`
	Stay    string        `help:"Only this stay."`
	Last    clinical.Span `placeholder:"7d" help:"Only so far back."`
}

func (c *auditCommand) Run(ctx context.Context) error {
	query := map[string]string{"who": c.Who, "action": c.Action, "patient": c.Patient, "stay": c.Stay, "limit": "10000"}
	if c.Last > 0 {
		query["since"] = time.Now().Add(-c.Last.Duration()).Format(time.RFC3339)
	}
	out := sheet.NewWriter(os.Stdout) // Flush reports any error of its writes
	_ = out.Write([]string{"time", "who", "role", "action", "patient", "stay", "ward", "detail", "status"})
	for {
		var page api.AuditList
		if err := c.Get(ctx, client.Path(query, "audit"), &page); err != nil {
			return err
		}
		for _, a := range page.Audit {
			_ = out.Write([]string{a.Time.Format(time.RFC3339), a.Who, a.Role, a.Action, a.Patient, a.Stay, a.Ward, a.Detail, strconv.Itoa(a.Status)})
		}
		if err := out.Flush(); err != nil || page.Next == "" {
			return err
		}
		query["cursor"] = page.Next
	}
}
