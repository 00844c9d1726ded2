//! Times of commands, and traces.

use std::time::Duration;

use wgcl::{Profiler, Queue, QueueOptions, Span, Times, Trace};

use crate::{queue, scale_kernel, two_devices};

#[test]
fn times_are_ordered_within_and_between_commands() {
    let context = two_devices();
    let kernel = scale_kernel(&context);
    for device in context.devices() {
        let queue = Queue::new(&context, device, QueueOptions { out_of_order: false, profiling: true }).unwrap();
        let (buffer, before) = (queue.upload(&vec![0u32; 100_000]).unwrap(), Times::now());
        let launch = queue.launch(&kernel, buffer.len(), (3u32, &buffer)).unwrap();
        // More commands than one batch has timestamps for.
        let mut events = vec![launch, queue.read_async(&buffer).unwrap().event().clone()];
        events.extend((0..300).map(|_| queue.marker().unwrap()));
        queue.finish().unwrap();

        let times: Vec<Times> = events.iter().map(|event| event.times().unwrap()).collect();
        assert!(times.iter().all(|t| [before, t.queued, t.submitted, t.started, t.ended, Times::now()].is_sorted()));
        assert!(times.iter().flat_map(|t| [t.started, t.ended]).is_sorted());
        assert!(times[0].duration() > Duration::ZERO);
    }
    let unprofiled = queue().marker().unwrap();
    unprofiled.wait().unwrap();
    assert_eq!(unprofiled.times(), None);
}

#[test]
fn a_profiler_records_named_commands_of_every_queue() {
    let context = two_devices();
    let (first, second, buffer) = (context.queue(), context.queue(), context.buffer::<u32>(64).unwrap());
    first.fill(&buffer, 1).unwrap();
    let profiler = Profiler::start(&context);
    first.named("step").fill(&buffer, 2).unwrap().wait().unwrap();
    second.named("step").fill(&buffer, 3).unwrap();
    second.launch(&scale_kernel(&context), 64, (1u32, &buffer)).unwrap();
    second.finish().unwrap();

    let spans = profiler.trace().spans;
    assert_eq!(spans.iter().map(|span| &span.name).collect::<Vec<_>>(), ["step", "step", "scale"]);
    assert!(spans[0].queue != spans[1].queue && spans[1].queue == spans[2].queue);
}

#[test]
fn a_trace_has_totals_overlap_and_exports_that_keep_names_as_text() {
    let name = "<a> & \"b\" {{ 1 }}\0";
    let span = |name: &str, queue, started, ended| Span {
        name: name.into(),
        queue,
        times: Times { started, ended, ..Default::default() },
    };
    let trace = Trace { spans: vec![span(name, 0, 1000, 5000), span("b", 1, 4000, 7000), span("b", 0, 5000, 9000)] };
    let totals: Vec<_> =
        trace.totals().into_iter().map(|total| (total.name, total.count, total.duration.as_micros())).collect();
    assert_eq!(totals, [("b".to_owned(), 2, 7), (name.to_owned(), 1, 4)]);
    assert_eq!(trace.overlap(), Duration::from_micros(3));

    let json: serde_json::Value = serde_json::from_str(&trace.to_chrome_json()).unwrap();
    let first = json["traceEvents"].as_array().unwrap().iter().find(|event| event["ph"] == "X").unwrap();
    assert_eq!(
        (first["name"].as_str(), first["ts"].as_f64(), first["dur"].as_f64()),
        (Some(name), Some(1.0), Some(4.0))
    );

    let svg = trace.to_svg();
    assert!(svg.contains("&lt;a&gt; &amp; &quot;b&quot; {{ 1 }}\u{fffd}") && !svg.contains("<a>"), "{svg}");
    assert!(svg.contains(r#"<rect x="80.0" y="32" width="440.0""#), "{svg}");
    assert!(Trace::default().to_svg().ends_with("</svg>"));
}
