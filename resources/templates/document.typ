#import "common.typ": *
#show: base.with(data.title)
#set text(size: 8pt)
#set page(header: letterhead(data.title, muted(data.date)), background: watermark(data.watermark))
#show heading: set text(size: 11pt, fill: tone("accent"))
#show heading: set block(above: 16pt, below: 8pt)

#block(above: 4pt, text(size: 13pt, weight: "bold", data.subtitle))

#for section in data.sections {
  heading(section.title)
  if section.text != "" { block(sticky: section.charts.len() + section.tables.len() > 0, section.text) }
  if section.facts.len() > 0 { block(below: 10pt, sticky: section.charts.len() > 0, facts(section.facts, width: 150pt)) }
  charts(section.charts)
  for listed in section.tables {
    set text(size: 7pt)
    v(3pt)
    subhead(listed.title)
    block(breakable: listed.rows.len() > 8, listing(
      (auto,) * listed.header.len(), listed.header, listed.rows.flatten().map(wrapped), gap: 6pt,
      align: listed.numeric.map(numeric => if numeric { right } else { left }),
    ))
    if listed.more != "" { muted(listed.more) }
  }
}

#if data.signed {
  block(breakable: false, {
    heading("Review")
    [Decision: #h(6pt) #box(square(size: 7pt, stroke: 0.6pt)) accepted #h(10pt) #box(square(size: 7pt, stroke: 0.6pt)) not accepted]
    v(24pt)
    grid(
      columns: (2fr, 2fr, 1fr), column-gutter: 16pt,
      ..("Laboratory director", "Signature", "Date").map(label => block(width: 100%, stroke: (top: 0.6pt), inset: (top: 4pt), muted(label))),
    )
  })
}
