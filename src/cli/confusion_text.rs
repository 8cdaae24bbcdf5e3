//! The confusion matrix and the scores of each class, in the fullest form that fits the screen.

use crate::metrics::Confusion;

use super::terminal::{self, Grid, bold, short};
use super::words::{count, counted, percent, score};

/// Beyond this many classes, only the worst are listed.
const MOST_CLASSES: usize = 40;
const LIST_LENGTH: usize = 15;

pub fn matrix(confusion: &Confusion, classes: &[String]) -> String {
    if classes.len() <= MOST_CLASSES {
        let names: Vec<String> = classes.iter().map(|class| short(class)).collect();
        let numbers: Vec<String> = (1..=classes.len()).map(|number| number.to_string()).collect();
        let numbered: Vec<String> =
            numbers.iter().zip(&names).map(|(number, name)| format!("{number:>2} {name}")).collect();
        for (rows, columns, gap) in [(&names, &names, 2), (&names, &names, 1), (&numbered, &numbers, 1)] {
            let grid = grid(confusion, rows, columns);
            if grid.width(gap) <= terminal::width() {
                let indent = " ".repeat(grid.column_widths()[0] + gap);
                return format!("{indent}{}\n{}", bold("Predicted"), grid.text_with_gap(gap));
            }
        }
    }
    commonest_mistakes(confusion, classes)
}

fn grid(confusion: &Confusion, row_names: &[String], column_names: &[String]) -> Grid {
    let mut grid = Grid::new(1, ["Actual"].into_iter().chain(column_names.iter().map(String::as_str)));
    // In a large matrix, dots for the zeros let the mistakes stand out.
    let cell = |rows: u64| if rows == 0 && row_names.len() > 4 { "·".to_owned() } else { rows.to_string() };
    for (actual, name) in row_names.iter().enumerate() {
        grid.row([name.clone()].into_iter().chain(confusion.row(actual).into_iter().map(|rows| cell(rows.rounded()))));
    }
    grid
}

fn commonest_mistakes(confusion: &Confusion, classes: &[String]) -> String {
    let mut mistakes: Vec<_> = confusion.cells.iter().filter(|cell| cell.0 != cell.1).collect();
    if mistakes.is_empty() {
        return format!("No mistakes among {}.\n", counted(classes.len(), "class"));
    }
    mistakes.sort_by(|a, b| b.2.total_cmp(&a.2));
    let mut grid = Grid::new(2, ["Actual", "Predicted", "Rows"]);
    for &&(actual, predicted, rows) in mistakes.iter().take(LIST_LENGTH) {
        grid.row([short(&classes[actual]), short(&classes[predicted]), count(rows.round() as u64)]);
    }
    let title =
        format!("Commonest mistakes (the matrix of {} is too wide; --json has it)", counted(classes.len(), "class"));
    format!("{}\n{}", bold(&title), grid.text())
}

pub fn per_class(confusion: &Confusion, classes: &[String]) -> String {
    let mut listed: Vec<_> = classes.iter().zip(confusion.per_class()).collect();
    let mut title = String::new();
    if classes.len() > MOST_CLASSES {
        listed.sort_by(|(_, a), (_, b)| {
            a.f1.unwrap_or(1.0).total_cmp(&b.f1.unwrap_or(1.0)).then(b.support.0.total_cmp(&a.support.0))
        });
        listed.truncate(LIST_LENGTH);
        title = bold(&format!("The {LIST_LENGTH} classes of lowest F1")) + "\n";
    }
    let mut grid = Grid::new(1, ["Class", "Rows", "Precision", "Recall", "Specificity", "F1"]);
    for (name, own) in listed {
        grid.row([
            short(name),
            count(own.support.rounded()),
            percent(own.precision),
            percent(own.recall),
            percent(own.specificity),
            score(own.f1),
        ]);
    }
    title + &grid.text()
}
