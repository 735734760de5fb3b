// forms.js keeps a job's steps up to date. Once the job is over, the page is asked for afresh.
// It is not reloaded, which could send a form again.
let isLeaving = false;

document.addEventListener("updated", () => {
  if (isLeaving || !document.querySelector("[data-job-over]")) return;
  isLeaving = true;
  location.replace(location.pathname + location.search);
});
