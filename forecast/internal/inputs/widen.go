package inputs

import "slices"

// Widen returns a compiled layout that also reads some new variables, wards and
// drugs, and the column to which each of l's has gone. Those columns keep their values for every chart.
func (l *Layout) Widen(variables []Variable, wards, drugs []string) (wide *Layout, to []int, err error) {
	wide = &Layout{
		Slice: l.Slice, Step: l.Step, Systems: l.Systems, Network: l.Network,
		Variables: slices.Concat(l.Variables, variables), Wards: slices.Concat(l.Wards, wards),
		Drugs: slices.Sorted(slices.Values(slices.Concat(l.Drugs, drugs))), AddedDrugs: slices.Concat(l.AddedDrugs, drugs),
	}
	for i := range variables {
		wide.Variables[len(l.Variables)+i].Added = true
	}
	if err := wide.Compile(); err != nil {
		return nil, nil, err
	}
	to = make([]int, l.Width())
	move := func(from, target, columns int) {
		for i := range columns {
			to[from+i] = target + i
		}
	}
	move(0, 0, l.DrugColumn(0))
	for i, drug := range l.Drugs {
		to[l.DrugColumn(i)] = wide.DrugColumn(slices.Index(wide.Drugs, drug))
	}
	move(l.Column(0, 0), wide.Column(0, 0), l.WholeColumn(0)-l.Column(0, 0))
	move(l.WholeColumn(0), wide.WholeColumn(0), l.HourlyColumn(len(l.Variables), 0)-l.WholeColumn(0))
	for i, s := range l.signs {
		move(s.column, wide.signs[i].column, int(s.gradings()))
	}
	return wide, to, nil
}
