#let data = json(bytes(sys.inputs.data))
#let tone(name) = rgb(data.tones.at(name))
#let muted(body) = text(fill: tone("muted"), body)
#let rule = 0.5pt + tone("grid")

// A long ID has no spaces to break at, and would run over its neighbour.
#let wrapped(value) = if value.len() < 24 or value.match(regex("[^ ]{24}")) == none { value } else {
  show regex("[^ ]{24,}"): long => long.text.clusters().chunks(8).map(part => box(part.join())).join()
  value
}

#let base(title, body) = {
  set document(title: title)
  set text(font: data.fonts, size: 7.5pt, fill: tone("ink"), ligatures: false, features: (calt: 0))
  set par(leading: 0.5em, spacing: 0.8em)
  set block(spacing: 10pt)
  set page(paper: data.heads.first().paper, margin: (x: 37pt, top: 66pt, bottom: 40pt), header-ascent: 8pt)
  set page(footer: {
    set text(size: 6.5pt, fill: tone("muted"))
    strong(data.notice)
    h(1fr)
    [#data.program #h(8pt) #if data.part != none [#data.part #h(8pt)] Page #context counter(page).display("1 of 1", both: true)]
  })
  body
}

#let letterhead(title, detail, head: data.heads.first()) = block(stroke: (bottom: 0.8pt + tone("accent")), inset: (bottom: 6pt), grid(
  columns: (auto, 1fr, 1.7fr), align: (left + bottom, left + bottom, right + bottom),
  if head.logo != none { pad(right: 8pt, image(bytes(head.logo), format: "svg", height: 24pt)) } else [],
  [#text(size: 10pt, weight: "bold", head.lab) \ #muted(head.address.split("\n").join(", "))],
  [#text(size: 10pt, weight: "bold", title) \ #detail],
))

#let watermark(words) = if words != "" {
  rotate(-38deg, text(size: 50pt, weight: "bold", fill: tone("purple").lighten(88%), words))
}

#let subhead(words) = block(below: 4pt, sticky: true, text(weight: "bold", words))

#let facts(pairs, width: 82pt, gap: 3.6pt) = grid(
  columns: (width, 1fr), row-gutter: gap, column-gutter: 6pt,
  ..pairs.map(((label, value)) => (muted(label), wrapped(value))).flatten(),
)

#let chart(drawn) = block(breakable: false, {
  subhead(drawn.title)
  block(above: 0pt, below: 3pt, image(bytes(drawn.svg), format: "svg", width: 100%))
  if drawn.caption != "" { text(size: 6.4pt, muted(drawn.caption)) }
})

#let charts(all) = {
  for pair in all.filter(drawn => not drawn.wide).chunks(2) {
    grid(columns: (1fr, 1fr), column-gutter: 16pt, ..pair.map(chart))
  }
  all.filter(drawn => drawn.wide).map(chart).join()
}

#let listing(columns, header, cells, align: left, gap: 3pt) = table(
  columns: columns, align: align, inset: (x: gap, y: 2.6pt), stroke: (_, _) => (bottom: rule),
  table.header(..header.map(muted)), ..cells,
)
