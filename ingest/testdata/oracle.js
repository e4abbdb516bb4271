// Reads {hl7: [text], fhir: [resource]} and prints {faults, fields}: what departs from the standards'
// own definitions, and each HL7 message as an independent parser reads it.
const load = name => require(require('path').join(process.argv[2], name));
const input = JSON.parse(require('fs').readFileSync(0, 'utf8'));
const faults = [];

const dictionary = load('hl7-dictionary'), v251 = dictionary.definitions['2.5.1'];
const grammar = parts => parts.map(p => `(?:${p.children ? grammar(p.children) : p.name + ' '})${p.max === 1 ? (p.min ? '' : '?') : (p.min ? '+' : '*')}`).join('');
const oru = new RegExp(`^${grammar(v251.messages.ORU_R01.segments.segments)}$`);
const forms = {TS: /^\d{14}[+-]\d{4}$/, NM: /^-?\d+(\.\d+)?$/, SI: /^\d+$/, SN: /^[<>]=?\^-?\d+(\.\d+)?$/};
const fields = input.hl7.map(text => {
  const message = new (load('simple-hl7').Parser)().parse(text.trimEnd()), read = {};
  const segments = [message.header, ...message.segments];
  if (!oru.test(segments.map(s => s.name + ' ').join(''))) faults.push('the segments are not those of ORU_R01');
  for (const s of segments) {
    const skipped = s.name === 'MSH' ? 2 : 0, defined = v251.segments[s.name].fields;
    if (s.fields.length + skipped > defined.length) faults.push(`${s.name} has too many fields`);
    defined.slice(skipped).forEach((d, i) => {
      const name = `${s.name}-${i + skipped + 1}`, value = s.getField(i + 1) || '';
      const type = name === 'OBX-5' ? s.getField(2) : d.datatype;
      if (!value) return d.opt === 2 && faults.push(`${name} is required`);
      (read[name] ??= []).push(value);
      if (value.length > d.len || forms[type]?.test(value) === false) faults.push(`${name} ${value} is no ${type} of ${d.len}`);
      if (value.split('^').length > (v251.fields[type].subfields.length || 1)) faults.push(`${name} ${value} has too many components`);
      if (d.table && /^I[DS]$/.test(type) && !(value in dictionary.tables[d.table].values)) faults.push(`${name} ${value} is not in table ${d.table}`);
    });
  }
  return read;
});

const medplum = load('@medplum/core'), definitions = file => load('@medplum/definitions').readJson(`fhir/r4/${file}.json`);
const structures = [definitions('profiles-types'), definitions('profiles-resources')];
const used = new Set(['Resource', 'DomainResource', ...input.fhir.map(r => r.resourceType)]);
structures[1].entry = structures[1].entry.filter(e => used.has(e.resource.id));
structures.forEach(bundle => medplum.indexStructureDefinitionBundle(bundle));
const byURL = new Map([...structures, definitions('valuesets')].flatMap(b => b.entry).map(e => [e.resource.url, e.resource]));
const codes = concepts => (concepts ?? []).flatMap(c => [c.code, ...codes(c.concept)]);
const members = url => byURL.get(url.split('|')[0])?.compose.include.flatMap(i => codes(i.concept ?? byURL.get(i.system)?.concept));
// The validator leaves out codes, so each is looked up in its required value set, or in its own system.
function checkCodes(value, path) {
  if (Array.isArray(value)) return value.forEach(v => checkCodes(v, path));
  path = value.resourceType ?? path;
  if (typeof value === 'object') {
    if (value.code && /hl7\.org/.test(value.system) && !codes(byURL.get(value.system)?.concept).includes(value.code)) faults.push(`${value.system} lacks ${value.code}`);
    return Object.entries(value).forEach(([key, v]) => checkCodes(v, `${path}.${key}`));
  }
  const binding = byURL.get('http://hl7.org/fhir/StructureDefinition/' + path.split('.')[0]).snapshot.element.find(e => e.path === path)?.binding;
  const allowed = binding?.strength === 'required' && members(binding.valueSet);
  if (allowed?.length && !allowed.includes(value)) faults.push(`${path} cannot be ${value}`);
}
for (const resource of input.fhir) {
  try {
    medplum.validateResource(resource);
  } catch (error) {
    faults.push(`${resource.resourceType}: ${error.message}`);
  }
  checkCodes(resource);
}
process.stdout.write(JSON.stringify({faults, fields}));
