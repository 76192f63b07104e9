//! A picture in cells, for what has more steps than the screen has pixels. It costs the same whatever it shows,
//! while the browser would take longer over every corner of an outline.

use super::draw::{Area, Paint};
use serde::{Deserialize, Serialize};

/// A cell is one pixel high, and as wide as `area` makes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Raster {
    pub area: Area,
    pub columns: usize,
    pub paints: Vec<Paint>,
    /// Row after row: 0 if clear, else one more than a place in `paints`.
    #[serde(with = "serde_bytes")]
    pub cells: Vec<u8>,
}

impl Raster {
    pub fn new(area: Area, columns: usize) -> Self {
        let columns = columns.max(1);
        Self { area, columns, paints: Vec::new(), cells: vec![0; columns * area.height as usize] }
    }

    /// What a cell of `paint` holds.
    pub fn dip(&mut self, paint: Paint) -> u8 {
        let place = self.paints.iter().position(|known| *known == paint).unwrap_or_else(|| {
            self.paints.push(paint);
            self.paints.len() - 1
        });
        (place + 1) as u8
    }

    /// Fills a column from one y of the panel down to another.
    pub fn fill(&mut self, column: usize, (top, bottom): (f32, f32), colour: u8) {
        let [top, bottom] = [top, bottom].map(|y| (y - self.area.y + 0.5) as usize);
        let cells = self.cells.iter_mut().skip(top * self.columns + column.min(self.columns - 1)).step_by(self.columns);
        cells.take(bottom.saturating_sub(top)).for_each(|cell| *cell = colour);
    }

    /// For each of `paints`, the stretches of columns that have it.
    pub fn areas(&self) -> Vec<Vec<Area>> {
        let (mut areas, width) = (vec![Vec::new(); self.paints.len()], self.area.width / self.columns as f32);
        for column in 0..self.columns {
            let (cells, mut y): (Vec<_>, _) =
                (self.cells.iter().skip(column).step_by(self.columns).collect(), self.area.y);
            for run in cells.chunk_by(|a, b| a == b) {
                let area = Area { x: self.area.x + width * column as f32, y, width, height: run.len() as f32 };
                usize::from(*run[0]).checked_sub(1).into_iter().for_each(|paint| areas[paint].push(area));
                y = area.bottom();
            }
        }
        areas
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::draw::Ink;

    #[test]
    fn a_later_fill_covers_an_earlier_and_none_leaves_the_area() {
        let mut raster = Raster::new(Area { x: 10.0, y: 20.0, width: 4.0, height: 6.0 }, 2);
        let [under, over] = [Ink::Accent, Ink::Danger].map(|ink| raster.dip(ink.into()));
        raster.fill(1, (0.0, 99.0), under);
        raster.fill(1, (22.0, 26.0), over);
        let area = |y, height| vec![Area { x: 12.0, y, width: 2.0, height }];
        assert_eq!(raster.areas(), [area(20.0, 2.0), area(22.0, 4.0)]);
    }
}
