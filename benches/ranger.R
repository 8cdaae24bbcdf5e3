# Fits ranger on one workload, and prints the seconds and the test loss as JSON.
# Arguments: training CSV, test CSV, trees, features per split, minimum split size, whether there are classes.
arguments <- commandArgs(trailingOnly = TRUE)
read <- function(path) {
  names <- scan(path, "", sep = ",", nlines = 1, quiet = TRUE)
  matrix(scan(path, sep = ",", skip = 1, quiet = TRUE), ncol = length(names), byrow = TRUE, dimnames = list(NULL, names))
}
train <- read(arguments[1])
test <- read(arguments[2])
classes <- as.logical(arguments[6])
x <- train[, -ncol(train)]
y <- if (classes) factor(train[, "y"]) else train[, "y"]
invisible(loadNamespace("ranger"))

seconds <- system.time(model <- ranger::ranger(
  x = x, y = y, num.trees = as.integer(arguments[3]), mtry = as.integer(arguments[4]),
  min.node.size = as.integer(arguments[5]) - 1, oob.error = FALSE, num.threads = 0, seed = 1, verbose = FALSE
))[["elapsed"]]

# Votes of a classification forest stand in for probabilities: its leaves are pure, and it fits faster.
predicted <- predict(model, test[, -ncol(test)], predict.all = classes, num.threads = 0)$predictions
errors <- if (classes) {
  sapply(seq_along(levels(y)), function(k) rowMeans(predicted == k) - (test[, "y"] == as.numeric(levels(y)[k])))
} else {
  predicted - test[, "y"]
}
cat(sprintf('{"seconds": %f, "loss": %.10f}\n', seconds, sqrt(sum(errors^2) / nrow(test))))
