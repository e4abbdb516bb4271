package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// maxParquet is the most bytes in a file. Parquet is read from its end, so the file is held in memory.
const maxParquet = 2 << 30

// IsParquet reports whether input starts as Parquet does: its mark, and then the first field of a header.
func IsParquet(start []byte) bool { return bytes.HasPrefix(start, []byte("PAR1\x15")) }

func (r *Reader) openParquet(content *bufio.Reader, o Options) error {
	text, into := io.Pipe()
	go func() { into.CloseWithError(ParquetToCSV(content, into)) }()
	r.closers = append(r.closers, text)
	return r.openText(bufio.NewReader(text), o)
}

// ParquetToCSV writes a Parquet table as CSV with a header. Columns of lists or groups are left out.
func ParquetToCSV(src io.Reader, out io.Writer) (err error) {
	data, err := io.ReadAll(io.LimitReader(src, maxParquet+1))
	if err != nil {
		return err
	} else if len(data) > maxParquet {
		return fmt.Errorf("a Parquet file may have %d GiB at most: split it", maxParquet>>30)
	}
	defer func() {
		if cause := recover(); cause != nil { // the library trusts some of a file's lengths
			err = damagedParquet(fmt.Errorf("%v", cause))
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return damagedParquet(err)
	}
	t := parquetTableOf(file.Schema())
	if _, err := io.WriteString(out, Join(t.header)+"\n"); err != nil {
		return err
	}
	for _, group := range file.RowGroups() {
		if err := t.writeGroup(group, out); err != nil {
			return err
		}
	}
	return nil
}

func damagedParquet(err error) error { return fmt.Errorf("damaged or cut-off Parquet: %w", err) }

type parquetTable struct {
	header []string
	texts  []func(parquet.Value) string // by leaf column; nil for one that is left out
}

func parquetTableOf(schema *parquet.Schema) (t parquetTable) {
	for _, path := range schema.Columns() {
		leaf, _ := schema.Lookup(path...)
		if len(path) > 1 || leaf.MaxRepetitionLevel > 0 {
			t.texts = append(t.texts, nil)
			continue
		}
		t.header, t.texts = append(t.header, path[0]), append(t.texts, textOf(leaf.Node.Type()))
	}
	return t
}

func (t parquetTable) writeGroup(group parquet.RowGroup, out io.Writer) error {
	rows := group.Rows()
	defer rows.Close()
	batch := make([]parquet.Row, 256)
	var text []byte
	for {
		n, readErr := rows.ReadRows(batch)
		text = text[:0]
		for _, row := range batch[:n] {
			text = t.appendRow(text, row)
		}
		if _, err := out.Write(text); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return damagedParquet(readErr)
		}
	}
}

func (t parquetTable) appendRow(text []byte, row parquet.Row) []byte {
	separator := ""
	for _, value := range row {
		textOf := t.texts[value.Column()]
		if textOf == nil {
			continue
		}
		text, separator = append(text, separator...), ","
		if !value.IsNull() {
			text = AppendCell(text, textOf(value))
		}
	}
	return append(text, '\n')
}

const localTime = "2006-01-02T15:04:05.999999999"

// textOf returns how a column's values are written. A time that names no zone is written without one.
func textOf(column parquet.Type) func(parquet.Value) string {
	switch logical := cmp.Or(column.LogicalType(), &format.LogicalType{}).Value.(type) {
	case *format.TimestampType:
		return timestampText(logical)
	case *format.DateType:
		return func(v parquet.Value) string { return time.Unix(int64(v.Int32())*86400, 0).UTC().Format(time.DateOnly) }
	case *format.DecimalType:
		return func(v parquet.Value) string { return decimalText(v, int(logical.Scale)) }
	}
	switch column.Kind() {
	case parquet.Int96:
		return int96Text
	case parquet.Double:
		return func(v parquet.Value) string { return strconv.FormatFloat(v.Double(), 'f', -1, 64) }
	case parquet.Float:
		return func(v parquet.Value) string { return strconv.FormatFloat(float64(v.Float()), 'f', -1, 32) }
	}
	return parquet.Value.String
}

func timestampText(column *format.TimestampType) func(parquet.Value) string {
	layout, unit := localTime, int64(column.Unit.Value.Duration())
	if column.IsAdjustedToUTC {
		layout = time.RFC3339Nano
	}
	perSecond := int64(time.Second) / unit
	return func(v parquet.Value) string {
		return time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*unit).UTC().Format(layout)
	}
}

// int96Text reads the timestamps of Spark and Hive: nanoseconds of the day, and then the Julian day.
func int96Text(v parquet.Value) string {
	const julianDayOf1970 = 2440588
	parts := v.Int96()
	return time.Unix((int64(parts[2])-julianDayOf1970)*86400, int64(parts[1])<<32|int64(parts[0])).UTC().Format(localTime)
}

func decimalText(v parquet.Value, scale int) string {
	whole := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		whole.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		whole.SetInt64(v.Int64())
	default: // big-endian two's complement
		data := v.ByteArray()
		whole.SetBytes(data)
		if len(data) > 0 && data[0] >= 0x80 {
			whole.Sub(whole, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
	}
	scale = min(max(scale, 0), 76)
	return new(big.Rat).SetFrac(whole, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}
