//! A trace as a file for people: Chrome's trace format, or an SVG timeline with a lane for each queue.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde_json::json;

use super::Trace;

const TIMELINE: &str = r##"<svg xmlns="http://www.w3.org/2000/svg" width="1000" height="{{ height }}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
{% for x, label in ticks %}<path d="M{{ x }} 24V{{ legend_y - 16 }}" stroke="#ddd"/><text x="{{ x }}" y="16" text-anchor="middle">{{ label }}</text>
{% endfor %}{% for y, queue in lanes %}<text x="8" y="{{ y + 16 }}">queue {{ queue }}</text>
{% endfor %}{% for x, y, width, color, title in bars %}<rect x="{{ x }}" y="{{ y }}" width="{{ width }}" height="24" fill="{{ color }}"><title>{{ title }}</title></rect>
{% endfor %}{% for color, text in legend %}{% set y = legend_y + 18 * loop.index0 %}<rect x="80" y="{{ y - 10 }}" width="12" height="12" fill="{{ color }}"/><text x="98" y="{{ y }}">{{ text }}</text>
{% endfor %}</svg>
"##;
const LEFT: f64 = 80.0;
const WIDTH: f64 = 880.0;
const LANE_HEIGHT: usize = 32;

impl Trace {
    /// The trace in the JSON format that Perfetto and `chrome://tracing` open.
    pub fn to_chrome_json(&self) -> String {
        let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
        let lanes = self.queues().into_iter().map(|queue| {
            json!({ "ph": "M", "name": "thread_name", "pid": 0, "tid": queue, "args": { "name": format!("queue {queue}") } })
        });
        let spans = self.spans.iter().map(|span| {
            let (ts, dur) = (microseconds(span.times.started), microseconds(span.times.ended - span.times.started));
            json!({ "ph": "X", "name": span.name, "pid": 0, "tid": span.queue, "ts": ts, "dur": dur })
        });
        json!({ "traceEvents": lanes.chain(spans).collect::<Vec<_>>() }).to_string()
    }

    /// The trace as a timeline, with the totals as its legend.
    pub fn to_svg(&self) -> String {
        let start = self.spans.iter().map(|span| span.times.started).min().unwrap_or(0);
        let length = self.spans.iter().map(|span| span.times.ended - start).max().unwrap_or(0).max(1);
        let pixels = |nanoseconds: u64| (nanoseconds as f64 / length as f64 * WIDTH * 100.0).round() / 100.0;
        let lane_y: BTreeMap<u32, usize> = self.queues().into_iter().zip((32..).step_by(LANE_HEIGHT)).collect();
        let totals = self.totals();
        // Steps of the golden angle keep neighbouring hues apart.
        let hues = totals.iter().enumerate().map(|(rank, total)| (total.name.as_str(), (210 + 137 * rank) % 360));
        let colors: BTreeMap<&str, String> = hues.map(|(name, hue)| (name, format!("hsl({hue},60%,55%)"))).collect();

        let bars = self.spans.iter().map(|span| {
            let (x, width) = (LEFT + pixels(span.times.started - start), pixels(span.times.ended - span.times.started));
            let title = format!("{}: {:.1?}", printable(&span.name), span.times.duration());
            (x, lane_y[&span.queue], width.max(0.5), &colors[span.name.as_str()], title)
        });
        let legend = totals.iter().map(|total| {
            let text = format!("{}: {:.1?} in {}", printable(&total.name), total.duration, total.count);
            (&colors[total.name.as_str()], text)
        });
        let ticks = (0..=4).map(|quarter| length * quarter / 4);
        let ticks = ticks.map(|time| (LEFT + pixels(time), format!("{:.1?}", std::time::Duration::from_nanos(time))));
        let legend_y = 56 + LANE_HEIGHT * lane_y.len();
        let values = context! {
            height => legend_y + 18 * totals.len(),
            legend_y,
            ticks => Serde(ticks.collect::<Vec<_>>()),
            lanes => Serde(lane_y.iter().map(|(queue, y)| (y, queue)).collect::<Vec<_>>()),
            bars => Serde(bars.collect::<Vec<_>>()),
            legend => Serde(legend.collect::<Vec<_>>()),
        };
        // The name's ending turns on the escaping of values.
        Environment::new().render_named_str("timeline.xml", TIMELINE, values).expect("the template suits its values")
    }

    fn queues(&self) -> BTreeSet<u32> {
        self.spans.iter().map(|span| span.queue).collect()
    }
}

/// XML cannot hold control characters, even escaped.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}
