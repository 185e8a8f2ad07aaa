//! Draws bars as a candlestick PNG. The font is compiled in, so nothing needs to be installed.

use std::sync::LazyLock;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::register_font;
use stocker_market::{Bar, moving_average};

/// The chart's width and height in pixels.
pub const SIZE: u32 = 768;
/// How many bars are drawn. Earlier ones only feed the moving averages.
const VISIBLE_BARS: usize = 61;

const FONT: &str = "stocker";
const PRICE_PANEL_HEIGHT: u32 = 590;
const AXIS_WIDTH: u32 = 72;
const MARGIN: u32 = 12;
const BODY_WIDTH: u32 = 7;

const RISING: RGBColor = RGBColor(0, 140, 100);
const FALLING: RGBColor = RGBColor(210, 45, 55);
const PALE_RISING: RGBColor = RGBColor(115, 192, 170);
const PALE_FALLING: RGBColor = RGBColor(230, 140, 145);
const GRID: RGBColor = RGBColor(230, 232, 236);
const AVERAGES: [(usize, RGBColor); 2] = [(20, RGBColor(30, 95, 220)), (50, RGBColor(235, 140, 0))];

#[derive(Debug, thiserror::Error)]
#[error("the chart could not be drawn: {0}")]
pub struct ChartError(String);

type Panel<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn std::error::Error>>;

static FONT_IS_READY: LazyLock<bool> =
    LazyLock::new(|| register_font(FONT, FontStyle::Normal, dejavu::sans::regular()).is_ok());

/// Candles, moving averages and volume up to the last of `bars`. Equal input gives equal bytes.
pub fn render(ticker: &str, bars: &[Bar]) -> Result<Vec<u8>, ChartError> {
    let mut pixels = vec![u8::MAX; (SIZE * SIZE * 3) as usize];
    draw(ticker, bars, &mut pixels).map_err(|error| ChartError(error.to_string()))?;
    encode(&pixels).map_err(|error| ChartError(error.to_string()))
}

fn draw(ticker: &str, bars: &[Bar], pixels: &mut [u8]) -> Drawn {
    let last = bars.last().ok_or("there are no bars")?;
    if !*FONT_IS_READY {
        return Err("the built-in font is damaged".into());
    }
    let canvas = BitMapBackend::with_buffer(pixels, (SIZE, SIZE)).into_drawing_area();
    let ticker: String = ticker.chars().take(16).collect();
    let title = format!("{ticker}  daily to {}  close {}", last.date, price_label(last.close));
    canvas.draw_text(&title, &(FONT, 22).into(), (MARGIN as i32, 12))?;
    for (column, (days, colour)) in (0..).zip(AVERAGES) {
        let style = (FONT, 17).into_font().color(&colour);
        canvas.draw_text(&format!("SMA {days}"), &style, (600 + 80 * column, 15))?;
    }
    let candles = with_bodies(bars);
    if slots(bars).any(|(_, index)| candles[index] != bars[index]) {
        let note = "a day without an open is drawn from the close before it";
        canvas.draw_text(note, &(FONT, 13).into(), (MARGIN as i32, 34))?;
    }
    let (upper, lower) = canvas.split_vertically(PRICE_PANEL_HEIGHT);
    draw_prices(&upper, &candles)?;
    draw_volume(&lower, &candles)?;
    Ok(canvas.present()?)
}

/// Where data has only closes, each price of a bar is its close, and its candle would be a dash.
fn with_bodies(bars: &[Bar]) -> Vec<Bar> {
    let has_no_opens = slots(bars).all(|(_, index)| bars[index].open == bars[index].close);
    let mut candles = bars.to_vec();
    for (candle, before) in candles.iter_mut().skip(1).zip(bars) {
        if has_no_opens || candle.high == candle.low {
            candle.open = before.close;
            (candle.high, candle.low) = (candle.high.max(candle.open), candle.low.min(candle.open));
        }
    }
    candles
}

/// The visible bars with their places on the axis. The latest is always at the right edge.
fn slots(bars: &[Bar]) -> impl Iterator<Item = (i32, usize)> + Clone {
    (0..VISIBLE_BARS as i32).rev().zip((0..bars.len()).rev())
}

fn draw_prices(panel: &Panel<'_>, bars: &[Bar]) -> Drawn {
    let averages = AVERAGES.map(|(days, colour)| {
        let point =
            |(slot, index): (i32, usize)| Some((slot, moving_average(&bars[..=index], days)?));
        (slots(bars).filter_map(point).collect::<Vec<_>>(), colour)
    });
    let prices = slots(bars)
        .flat_map(|(_, index)| {
            [bars[index].low, bars[index].high, bars[index].open, bars[index].close]
        })
        .chain(averages.iter().flat_map(|(points, _)| points.iter().map(|point| point.1)));
    let (low, high) = prices.fold((f64::MAX, 0.0_f64), |(low, high), p| (low.min(p), high.max(p)));
    let padding = (0.04 * (high - low)).max(0.002 * high);

    let mut chart = ChartBuilder::on(panel)
        .margin(MARGIN)
        .margin_top(48)
        .y_label_area_size(AXIS_WIDTH)
        .build_cartesian_2d(-1..VISIBLE_BARS as i32, low - padding..high + padding)?;
    chart
        .configure_mesh()
        .max_light_lines(1)
        .light_line_style(GRID)
        .bold_line_style(GRID)
        .x_labels(7)
        .y_labels(10)
        .y_label_formatter(&|price| price_label(*price))
        .label_style((FONT, 16))
        .draw()?;
    for (points, colour) in averages {
        chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?;
    }
    chart.draw_series(slots(bars).map(|(slot, index)| {
        let Bar { open, high, low, close, .. } = bars[index];
        CandleStick::new(
            slot,
            open,
            high,
            low,
            close,
            RISING.filled(),
            FALLING.filled(),
            BODY_WIDTH,
        )
    }))?;
    Ok(())
}

fn draw_volume(panel: &Panel<'_>, bars: &[Bar]) -> Drawn {
    let most = slots(bars).map(|(_, index)| bars[index].volume).fold(0.0, f64::max);
    // Volume is drawn as a share of the largest, so that no magnitude can upset the axis.
    let mut chart = ChartBuilder::on(panel)
        .margin(MARGIN)
        .margin_top(0)
        .x_label_area_size(28)
        .y_label_area_size(AXIS_WIDTH)
        .build_cartesian_2d(-1..VISIBLE_BARS as i32, 0.0..1.05)?;
    let date_label = |at: &i32| {
        let bar = slots(bars).find(|(slot, _)| slot == at).map(|(_, index)| &bars[index]);
        bar.map(|bar| bar.date.strftime("%m-%d").to_string()).unwrap_or_default()
    };
    chart
        .configure_mesh()
        .max_light_lines(1)
        .light_line_style(GRID)
        .bold_line_style(GRID)
        .x_labels(7)
        .y_labels(3)
        .x_label_formatter(&date_label)
        .y_label_formatter(&|share| volume_label(share * most))
        .label_style((FONT, 16))
        .draw()?;
    chart.draw_series(slots(bars).filter(|_| most > 0.0).map(|(slot, index)| {
        let Bar { open, close, volume, .. } = bars[index];
        let style = if close > open { PALE_RISING } else { PALE_FALLING }.filled();
        CandleStick::new(slot, 0.0, 0.0, 0.0, volume / most, style, style, BODY_WIDTH)
    }))?;
    Ok(panel.draw_text("volume", &(FONT, 15).into(), ((MARGIN + AXIS_WIDTH + 6) as i32, 0))?)
}

fn price_label(price: f64) -> String {
    match price.abs() {
        0.0..0.01 => format!("{price:.3e}"),
        0.01..2.0 => format!("{price:.4}"),
        2.0..1e4 => format!("{price:.2}"),
        1e4..1e7 => format!("{price:.0}"),
        _ => format!("{price:.2e}"),
    }
}

fn volume_label(volume: f64) -> String {
    let units = [(1e9, "B"), (1e6, "M"), (1e3, "K")];
    let (unit, suffix) = units.into_iter().find(|(unit, _)| volume >= *unit).unwrap_or((1.0, ""));
    format!("{:.1}{suffix}", volume / unit)
}

fn encode(pixels: &[u8]) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, SIZE, SIZE);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use stocker_market::Date;

    use super::*;

    fn bar(open: f64, close: f64, volume: f64) -> Bar {
        let (high, low) = (open.max(close), open.min(close));
        Bar { date: Date::constant(2020, 1, 2), open, high, low, close, volume }
    }

    fn count(png: &[u8], RGBColor(red, green, blue): RGBColor) -> usize {
        let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
        assert_eq!(reader.info().size(), (768, 768));
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut pixels).unwrap();
        pixels.chunks(3).filter(|pixel| *pixel == [red, green, blue]).count()
    }

    #[test]
    fn a_candle_has_the_colour_of_its_day() {
        let rising = render("X", &[bar(10.0, 12.0, 5.0)]).unwrap();
        assert!(count(&rising, RISING) > 1000);
        assert_eq!(count(&rising, FALLING), 0);
        assert!(count(&render("X", &[bar(12.0, 10.0, 5.0)]).unwrap(), FALLING) > 1000);
    }

    #[test]
    fn closes_alone_make_candles_from_the_close_before() {
        let closes = |closes: [f64; 3]| closes.map(|close| bar(close, close, 0.0));
        let rising = render("X", &closes([10.0, 11.0, 12.0])).unwrap();
        assert!(count(&rising, RISING) > 2000 && count(&rising, FALLING) < 20);
        let mut falling = closes([12.0, 11.0, 10.0]);
        falling[0].open = 12.1;
        assert!(count(&render("X", &falling).unwrap(), FALLING) > 2000);
    }

    #[test]
    fn an_average_appears_once_it_has_its_history() {
        let pixels_of_sma50 = |days| {
            let png = render("X", &vec![bar(10.0, 12.0, 5.0); days]).unwrap();
            count(&png, AVERAGES[1].1)
        };
        assert!(pixels_of_sma50(120) > pixels_of_sma50(49) + 200);
    }

    #[test]
    fn odd_markets_are_drawn_and_an_empty_one_is_an_error() {
        let markets = [
            vec![bar(5.0, 5.0, 0.0); 80],
            vec![bar(1e-9, 1e-9, 1e300)],
            vec![bar(1e-9, 1e12, 1e-300), bar(1e12, 1e12, 0.0)],
        ];
        for bars in markets {
            assert!(count(&render("株\n", &bars).unwrap(), GRID) > 0);
        }
        assert!(render("X", &[]).is_err());
    }
}
