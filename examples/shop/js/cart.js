const prices = [];

function showTotal() {
  document.getElementById("total").textContent = prices.reduce((sum, price) => sum + price, 0).toFixed(2);
}

for (const button of document.querySelectorAll("[data-price]")) {
  button.addEventListener("click", () => {
    prices.push(Number(button.dataset.price));
    document.getElementById("count").textContent = prices.length;
    showTotal();
  });
}
