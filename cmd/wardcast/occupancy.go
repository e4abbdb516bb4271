package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/internal/sheet"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/service/config"
)

type occupancyCommands struct {
	Occupancy  occupancyCommand  `cmd:"" help:"Forecast the beds and drugs that will be needed."`
	Admissions admissionsCommand `cmd:"" help:"Forecast admissions from daily counts."`
}

type occupancyCommand struct {
	inputs
	Model      string         `placeholder:"FILE" help:"The model, or starter. Without one, each patient is taken to be like others on the same day of their stay."`
	At         string         `placeholder:"TIME" help:"The moment to forecast from. The default is the last admission or move; with --backtest, four weeks after the first."`
	Days       *int           `placeholder:"N" help:"Days ahead, up to 28. The default is 7; with --backtest, 14."`
	Step       clinical.Span  `default:"1d" help:"Time between points: 4h, 8h, 12h or 1d."`
	Ward       string         `placeholder:"NAME" help:"Forecast only this ward."`
	Level      string         `placeholder:"ward|icu" help:"Forecast only this level of care."`
	Capacity   string         `placeholder:"WARD=N,..." help:"Beds in each ward, in place of those in --config. all is the hospital, and all:icu intensive care."`
	Drugs      bool           `help:"Forecast drug demand by week. In CSV, it takes the place of the beds."`
	Full       bool           `name:"distribution" help:"Give the chance of every count, in JSON."`
	Backtest   bool           `help:"Forecast from each past day in turn, and score that beside \"same as today\"; with --drugs, beside \"same as last week\"."`
	Fold       int            `placeholder:"WEEKS" help:"Move the stays by whole weeks into a period this long. For research data whose dates are scattered."`
	Counts     string         `placeholder:"FILE" help:"Learn arrivals from this table of daily admissions. Event files are then optional."`
	BedsColumn string         `placeholder:"NAME" help:"The column of --counts that has the beds in use at each day's end."`
	Census     *int           `placeholder:"N" help:"The beds in use at --at, to go with --counts."`
	Planned    string         `placeholder:"FILE" help:"A table of planned admissions: a date in each row, and perhaps a ward, a patient or a count."`
	Table      countsFlags    `embed:""`
	Scenario   scenarioFlags  `embed:"" group:"Scenario"`
	Output     planningOutput `embed:""`
}

type scenarioFlags struct {
	PerDay     *float64 `placeholder:"N" help:"Admissions a day, in place of those learned. Event files are then optional."`
	Admissions float64  `placeholder:"SHARE" help:"Change admissions: 0.2 is a fifth more, and --admissions=-1 none."`
	Doubling   float64  `placeholder:"DAYS" help:"Admissions double in so many days; if negative, they halve."`
	Ages       string   `placeholder:"BAND=N,..." help:"Mix of new admissions, over 0-39, 40-59, 60-79 and 80+."`
	Stays      float64  `placeholder:"SHARE" help:"Change the length of stays: --stays=-0.1 is a tenth shorter."`
	Closed     string   `placeholder:"WARD=N,..." help:"Close beds, in wards or in all or all:icu."`
}

type countsFlags struct {
	Column     string            `placeholder:"NAME" help:"The column of daily admissions, if its name does not say."`
	DateOrder  sheet.Order       `enum:",day-first,month-first" default:"" placeholder:"ORDER" help:"How to read the counts' 01/02/2024: day-first or month-first."`
	Incomplete *int              `placeholder:"N" help:"Leave out the last N dates of admissions, as not yet fully counted. The default is those that look it."`
	Holidays   planning.Holidays `placeholder:"DATE" help:"Public holidays, such as 2026-04-03, or 12-25 for every year."`
}

func (f countsFlags) read(path, column string) ([]planning.DailyCount, error) {
	counts, err := planning.ReadDaily(path, column, f.DateOrder)
	if errors.Is(err, sheet.ErrAmbiguous) {
		err = fmt.Errorf("%w: give --date-order for dates, and save counts without marks between thousands", err)
	}
	return counts, err
}

type planningOutput struct {
	Format string `enum:"csv,table,json" default:"csv" help:"csv, table or json."`
}

// BeforeReset is kong's hook. Counts or a scenario can stand in for event files.
func (c *occupancyCommand) BeforeReset(parsed *kong.Context) error {
	parsed.Selected().Positional[0].Required = false
	return nil
}

func (c *occupancyCommand) Run(ctx context.Context) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	capacity, diary, zone, err := c.settings()
	if err != nil {
		return err
	}
	var at time.Time
	if c.At != "" {
		if at, err = c.moment(zone); err != nil {
			return fmt.Errorf("--at: %w", err)
		}
	}
	zone = cmp.Or(zone, at.Location())
	var model *forecast.Model
	if c.Model != "" {
		if model, err = starter.Open(c.Model); err != nil {
			return err
		}
	}
	var charts []*clinical.Chart
	if len(c.Files) > 0 {
		cohort, err := c.cohort(ctx)
		if err != nil {
			return err
		}
		charts, diary.Bookings = cohort.Charts(), cohort.Bookings()
		if len(charts) == 0 {
			return errors.New("the files hold no admission")
		}
	}
	if c.Planned != "" {
		listed, err := planning.ReadPlanned(c.Planned, zone, c.Table.DateOrder)
		if err != nil {
			return err
		}
		diary.Bookings = append(diary.Bookings, listed...)
	}
	charts = planning.Fold(charts, c.Fold)
	if c.Backtest && c.Drugs {
		query.Days = cmp.Or(query.Days, new(14))
		scores, err := planning.Backtest{Model: model, Zone: zone, Diary: diary, From: at, Query: query}.Drugs(ctx, charts)
		if err != nil {
			return err
		}
		return c.Output.write(scores, scores.WriteCSV, scores.WriteText)
	}
	if c.Backtest {
		query.Days = cmp.Or(query.Days, new(14))
		scores, err := planning.Backtest{Model: model, Zone: zone, Diary: diary, From: at, Query: query}.Run(ctx, charts)
		if err != nil {
			return err
		}
		return c.Output.write(scores, scores.WriteCSV, scores.WriteText)
	}
	if at, err = planning.Moment(at, charts, query, zone); err != nil {
		return err
	}
	hospital := diary.At(charts, at, zone, model)
	hospital.Capacity = capacity
	result, err := hospital.Forecast(query)
	if err != nil {
		return err
	}
	if c.Drugs {
		return c.Output.write(result, result.WriteDrugCSV, result.WriteText, result.Notes...)
	}
	return c.Output.write(result, result.WriteCSV, result.WriteText, result.Notes...)
}

// moment reads --at, and keeps the offset that it was typed with. Beside event
// files no zone is assumed, since another zone would give another census.
func (c *occupancyCommand) moment(zone *time.Location) (time.Time, error) {
	if len(c.Files) == 0 {
		zone = cmp.Or(zone, time.UTC)
	}
	at, err := sheet.Dates{Zone: zone}.Parse(c.At)
	if errors.Is(err, sheet.ErrNoZone) {
		return at, fmt.Errorf("%w: write one, as in 2020-02-10T08:00:00+08:00, or give --zone", err)
	}
	return at, err
}

func (c *occupancyCommand) query() (q planning.Query, err error) {
	s := c.Scenario
	if len(c.Files) == 0 && c.Counts == "" && s.PerDay == nil {
		return q, errors.New("give event files, --counts or --per-day")
	}
	q = planning.Query{
		Ward: c.Ward, Level: clinical.Level(c.Level), Days: c.Days, Step: c.Step, Drugs: c.Drugs, Distribution: c.Full,
		Census: c.Census, Incomplete: c.Table.Incomplete,
		Scenario: planning.Scenario{PerDay: s.PerDay, Admissions: s.Admissions, Doubling: s.Doubling, Stays: s.Stays},
	}
	if q.Ages, err = planning.ParsePairs[float64](s.Ages); err != nil {
		return q, fmt.Errorf("--ages: %w", err)
	}
	if q.Closed, err = planning.ParsePairs[int](s.Closed); err != nil {
		return q, fmt.Errorf("--closed: %w", err)
	}
	if c.Counts != "" {
		q.Daily, err = c.Table.read(c.Counts, c.Table.Column)
	}
	if err == nil && c.BedsColumn != "" {
		if c.Counts == "" {
			return q, errors.New("--beds-column names a column of --counts")
		}
		q.DailyBeds, err = c.Table.read(c.Counts, c.BedsColumn)
	}
	return q, cmp.Or(err, q.Check())
}

// settings returns what the flags or else the configuration say. The zone is nil if neither names one.
func (c *occupancyCommand) settings() (capacity planning.Capacity, diary planning.Diary, zone *time.Location, err error) {
	if c.Config != "" {
		settings, err := config.LoadOffline(c.Config)
		if err != nil {
			return capacity, diary, nil, err
		}
		capacity, diary.Holidays, zone = settings.Capacity, settings.Holidays, settings.Zone
	}
	if c.Zone != "" {
		if zone, err = time.LoadLocation(c.Zone); err != nil {
			return capacity, diary, nil, fmt.Errorf("--zone: %w", err)
		}
	}
	if c.Capacity != "" {
		beds, err := planning.ParsePairs[int](c.Capacity)
		if err != nil {
			return capacity, diary, nil, fmt.Errorf("--capacity: %w", err)
		}
		capacity.Set(beds)
	}
	diary.Wards = capacity.WardNames()
	diary.Holidays = append(diary.Holidays, c.Table.Holidays...)
	return capacity, diary, zone, cmp.Or(capacity.Check(), diary.Holidays.Check())
}

func (o planningOutput) write(value any, csv, table func(io.Writer) error, notes ...string) error {
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, "note:", note)
	}
	switch o.Format {
	case "json":
		return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.Multiline(true)), value)
	case "table":
		return table(os.Stdout)
	}
	return csv(os.Stdout)
}

type admissionsCommand struct {
	File     string         `arg:"" help:"A table with a date and a number of admissions in each row. Rows with the same date are added."`
	Days     int            `default:"7" help:"Days ahead, up to 28."`
	Backtest bool           `help:"Forecast the total of --days from each past date in turn, and score that beside the total of the days before."`
	From     int            `default:"60" help:"Dates to leave before the back-test's first forecast."`
	Table    countsFlags    `embed:""`
	Output   planningOutput `embed:""`
}

func (c *admissionsCommand) Run() error {
	counting := planning.Counting{Holidays: c.Table.Holidays, Incomplete: c.Table.Incomplete}
	counts, err := c.Table.read(c.File, c.Table.Column)
	if err := cmp.Or(err, counting.Holidays.Check()); err != nil {
		return err
	}
	if c.Backtest {
		scores, err := counting.Backtest(counts, c.From, c.Days)
		if err != nil {
			return err
		}
		return c.Output.write(scores, scores.WriteCSV, scores.WriteText)
	}
	admissions, err := counting.Forecast(counts, c.Days)
	if err != nil {
		return err
	}
	return c.Output.write(admissions, admissions.WriteCSV, admissions.WriteText, admissions.Notes...)
}
